import { join } from "node:path";
import { createRemote } from "../test/stand-ins/git-remote.js";
import { startGitHub } from "../test/stand-ins/github/index.js";
import { startLinear } from "../test/stand-ins/linear/index.js";
import type { StartTrackers } from "./stage.js";

export const startStandIns: StartTrackers = async ({ dir, files, closers }) => {
  const remote = await createRemote(join(dir, "shop.git"), files);
  const [github, linear] = await Promise.all([
    startGitHub({ repos: { "acme/shop": remote.path } }),
    startLinear(),
  ]);
  for (const standIn of [github, linear]) closers.add(() => standIn.stop());
  return {
    config: { github: github.config, linear: linear.config },
    repo: { name: "acme/shop", config: { linear: { teams: ["ENG"] } } },
    introduction: "GitHub, Linear and Slack are stand-ins on this machine.",
    async connect(serviceUrl, narrator) {
      for (const tracker of [github, linear]) {
        tracker.deliverTo(serviceUrl);
        tracker.onComment(narrator.comment);
      }
    },
    openIssue: async (story) => ({ github, linear })[story.tracker].openIssue(story),
  };
};
