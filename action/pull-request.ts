import { pino } from "pino";
import { z } from "zod";
import { createMemoryState } from "../src/cli/doctor/memory-state.js";
import type { IssueText } from "../src/dispatch/model/issue.js";
import type { GitRemote } from "../src/git/git.js";
import { showStatus } from "../src/platforms/forge/comments.js";
import { nullOnStatus } from "../src/platforms/forge/rejections.js";
import { createAuth, type Identity } from "../src/platforms/github/api/auth.js";
import { GitHubApi } from "../src/platforms/github/api/client.js";
import { Transport } from "../src/platforms/github/api/transport.js";
import { gitHubSection } from "../src/platforms/github/config.js";
import type { GitHubContext } from "../src/platforms/github/context.js";
import { commentsOn } from "../src/platforms/github/issues/comments.js";
import { userSchema } from "../src/platforms/github/names.js";
import { createCodeHost } from "../src/platforms/github/pulls/code-host.js";
import type { ActionJob } from "./job.js";

const REQUEST_TIMEOUT_MS = 30_000;
const LOGIN = "github-actions[bot]";
/** A job's token may not ask whose it is. */
const JOB_IDENTITY: Identity = {
  login: LOGIN,
  assignee: null,
  botNames: [],
  is: ({ login }) => login === LOGIN,
};

const issueSchema = z.object({ title: z.string(), body: z.string().nullable(), user: userSchema.nullable() });

interface PullTask {
  task: IssueText;
  isAuthorsTask: boolean;
  /** A sentence for the verdict that says where the task came from. */
  source: string;
}

export interface ActionPull {
  baseBranch: string;
  webUrl: string;
  remote: GitRemote;
  readTask(): Promise<PullTask>;
  /** False if the token may not write, as for a fork. */
  setStatus(state: "pending" | "success" | "failure", description: string): Promise<boolean>;
  /** Creates or edits the one comment. False if the token may not write. */
  showVerdict(body: string): Promise<boolean>;
}

export async function openPull(job: ActionJob, signal: AbortSignal): Promise<ActionPull> {
  const { repo, number, head } = job;
  const context = contextFor(job, signal);
  const host = createCodeHost(() => context, context.api);
  const { cloneUrl, webUrl } = await host.locate(repo, signal);
  const { base, text } = await host.readPullRequest(repo, number, signal);

  async function readTask(): Promise<PullTask> {
    const closed = await host.issuesClosedBy(repo, number, signal);
    const route = "GET /repos/{owner}/{repo}/issues/{number}";
    const issues = await Promise.all(
      closed.map((issue) => context.api.call(issue, { route, reply: issueSchema })),
    );
    const [first, ...others] = issues;
    if (!first) {
      const source = "The task is the pull request's description, so its author wrote the task.";
      return { task: { title: text.title, description: text.body }, isAuthorsTask: true, source };
    }
    const sections = [first.body ?? "", ...others.map(({ title, body }) => `# ${title}\n\n${body ?? ""}`)];
    const byAuthor = issues.some(({ user }) => user?.id === job.authorId);
    return {
      task: { title: first.title, description: sections.join("\n\n") },
      isAuthorsTask: byAuthor,
      source: `The task is ${closed.map(({ identifier }) => identifier).join(" and ")}.${byAuthor ? " The pull request's author wrote the task." : ""}`,
    };
  }

  async function showVerdict(body: string): Promise<void> {
    // A job for an older commit must not replace the verdict on a newer one.
    if ((await host.readPullRequest(repo, number, signal)).head !== head) return;
    const conversation = host.conversationOf({ repo, number, url: `${webUrl}/pull/${number}` });
    await showStatus(commentsOn(context, conversation), "verdict", body);
  }

  return {
    baseBranch: base,
    webUrl,
    remote: { url: cloneUrl, authorization: () => host.gitAuthorization(repo, signal) },
    readTask,
    setStatus: (state, description) =>
      isAllowed(host.markAudited(repo, head, description, job.runUrl, signal, state)),
    showVerdict: (body) => isAllowed(showVerdict(body)),
  };
}

async function isAllowed(write: Promise<void>): Promise<boolean> {
  return (await nullOnStatus([403], write)) !== null;
}

function contextFor({ apiUrl, token, repo }: ActionJob, signal: AbortSignal): GitHubContext {
  const config = gitHubSection.schema.parse({ apiUrl, token });
  // A job writes three times, which needs no pacing.
  const shared = { ...createMemoryState(), takeSlot: () => Promise.resolve() };
  const log = pino({ level: "warn" });
  const transport = new Transport({ apiUrl, timeoutMs: REQUEST_TIMEOUT_MS, shared, log });
  const auth = createAuth(config, transport, shared);
  const api = new GitHubApi(auth, transport, signal);
  const identity = (): Promise<Identity> => Promise.resolve(JOB_IDENTITY);
  return { config, repoNames: [repo], shared, clock: transport.clock, auth, api, identity, log, signal };
}
