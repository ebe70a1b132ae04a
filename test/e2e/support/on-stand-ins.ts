import { randomUUID } from "node:crypto";
import { type AnyHost, type AnyTracker, signatureOf } from "./platform.js";
import type { World } from "./world.js";

/** `repo` must be known to the stand-in, with the world's remote behind it. */
export function onGitHub({ github, remote }: World, repo = "acme/api"): AnyTracker & AnyHost {
  return {
    ...github,
    name: "github",
    urlKey: "apiUrl",
    repo,
    remote,
    loginOf: (actor) => actor,
    openIssue: async (issue) =>
      Object.assign(await github.openIssue({ ...issue, repo }), { attach: github.upload.bind(github) }),
    signedHeaders: (body, secret) => ({
      "x-hub-signature-256": `sha256=${signatureOf(body, secret)}`,
      "x-github-event": "issues",
      "x-github-delivery": randomUUID(),
    }),
    pullRequest: (number) =>
      Object.assign(github.pullRequest(number, repo), {
        merge: () => github.mergePullRequest(number, repo),
        close: () => github.closePullRequest(number, repo),
      }),
    push: (files, branch) => github.push(files, branch, repo),
    reportCi: (branch, status) => github.reportCi(branch, { ...status, as: "status" }, repo),
  };
}

export function onLinear({ linear }: World): AnyTracker {
  return {
    ...linear,
    name: "linear",
    urlKey: "apiUrl",
    async openIssue(fields) {
      const issue = await linear.openIssue(fields);
      const isOpen = () => !["Done", "Canceled"].includes(issue.state());
      return Object.assign(issue, { attach: linear.upload.bind(linear), isOpen });
    },
    signedHeaders: (body, secret) => ({ "linear-signature": signatureOf(body, secret) }),
  };
}
