import { randomBytes } from "node:crypto";
import { ExecaError } from "execa";
import { SetupError } from "../src/common/errors.js";
import { findProgram } from "../src/sandbox/filesystem/paths.js";
import { GiteaOrg } from "../test/support/gitea-org.js";
import { installGitea, startGiteaServer } from "../test/support/gitea-server.js";
import type { StartTrackers } from "./stage.js";

const HOW_TO_GET_GITEA = `Put a \`gitea\` on your PATH: \`brew install gitea\`, or the one file from https://dl.gitea.com/gitea/.
Or install micromamba, and the demo fetches Gitea from conda-forge. The plain \`npm start\` needs neither.`;

export const startLocalGitea: StartTrackers = async ({ files, closers }) => {
  const program = findProgram("gitea") ?? (await fetchGitea());
  console.error("Starting Gitea…");
  const server = await startGiteaServer({ program, password: randomSecret() });
  closers.add(server.stop);
  const org = await GiteaOrg.create(server, { suffix: "", password: randomSecret() });
  const repo = await org.createRepo("shop", files);
  const webhookSecret = randomSecret();
  return {
    config: { gitea: { url: server.url, token: org.user("bot").token, webhookSecret } },
    repo: { name: repo.fullName, config: {} },
    introduction: "Gitea is real too, and only this machine can reach it. Slack is a stand-in.",
    async connect(serviceUrl) {
      await repo.addWebhook(`${serviceUrl}/webhooks/gitea`, webhookSecret);
    },
    openIssue: ({ title, body }) => repo.openIssue({ title, body }),
    signIn: {
      url: `${server.url}/user/login?redirect_to=/${repo.fullName}/issues`,
      username: org.user().login,
      password: org.password,
      bot: org.user("bot").login,
    },
  };
};

/** Returns the program's path in the cache. */
async function fetchGitea(): Promise<string> {
  try {
    return await installGitea();
  } catch (error) {
    if (error instanceof SetupError) throw new SetupError(`This demo needs Gitea.\n${HOW_TO_GET_GITEA}`);
    if (error instanceof ExecaError && !error.isTerminated)
      throw new SetupError(`Gitea could not be fetched. ${error.shortMessage}\n${HOW_TO_GET_GITEA}`);
    throw error;
  }
}

function randomSecret(): string {
  return randomBytes(9).toString("hex");
}
