import { readFile } from "node:fs/promises";
import { z } from "zod";
import type { Environment } from "../src/agents/cli/program.js";
import { SetupError } from "../src/common/errors.js";

const variablesSchema = z.object({
  COUNTERSIGN_ACTION_CONFIG: z.string(),
  COUNTERSIGN_ACTION_TOKEN: z.string().min(1),
  GITHUB_API_URL: z.url(),
  GITHUB_EVENT_NAME: z.string(),
  GITHUB_EVENT_PATH: z.string(),
  GITHUB_REPOSITORY: z.string(),
  GITHUB_RUN_ID: z.string(),
  GITHUB_SERVER_URL: z.url(),
});

const repoSchema = z.object({ id: z.number() });
const eventSchema = z.object({
  pull_request: z.object({
    number: z.number(),
    user: z.object({ id: z.number() }),
    // A fork that has been deleted is null.
    head: z.object({ sha: z.hex(), repo: repoSchema.nullable() }),
    base: z.object({ repo: repoSchema }),
  }),
});

/** What a runner says about the job and the pull request that started it. */
export interface ActionJob {
  apiUrl: string;
  token: string;
  runUrl: string;
  configPath: string;
  repo: string;
  number: number;
  head: string;
  authorId: number;
  fromFork: boolean;
}

/** Throws a `SetupError` for an event under which an audit is impossible or unsafe. */
export async function readJob(environment: Environment): Promise<ActionJob> {
  const variables = variablesSchema.parse(environment);
  const { GITHUB_EVENT_NAME: event, GITHUB_REPOSITORY: repo } = variables;
  if (event !== "pull_request" && event !== "pull_request_target")
    throw new SetupError(`This action audits pull requests. Run it on pull_request, not on ${event}.`);
  const payload = eventSchema.parse(JSON.parse(await readFile(variables.GITHUB_EVENT_PATH, "utf8")));
  const { number, user, head, base } = payload.pull_request;
  const fromFork = head.repo?.id !== base.repo.id;
  if (fromFork && event === "pull_request_target") {
    throw new SetupError(
      "Nothing was run, since pull_request_target would run a fork's code in a job that holds your secrets. Use pull_request.",
    );
  }
  return {
    apiUrl: variables.GITHUB_API_URL,
    token: variables.COUNTERSIGN_ACTION_TOKEN,
    runUrl: `${variables.GITHUB_SERVER_URL}/${repo}/actions/runs/${variables.GITHUB_RUN_ID}`,
    configPath: variables.COUNTERSIGN_ACTION_CONFIG,
    repo,
    number,
    head: head.sha,
    authorId: user.id,
    fromFork,
  };
}
