// Reads someone else's pull request, and finds its task.
import { PermanentError } from "../../common/errors.js";
import { repoNamed } from "../../config/repo-names.js";
import type { Config } from "../../config/schema/settings.js";
import type { Issue, Task } from "../../dispatch/model/issue.js";
import type { PullReading } from "../../dispatch/model/pull-audit.js";
import { textDigestOf } from "../../dispatch/model/task-changes.js";
import { visibleMarkdown } from "../../markdown/read.js";
import type { CodeHost, PullRequestFacts } from "../../platforms/code-host.js";
import type { Platforms } from "../../platforms/connections.js";

const MOST_ISSUES = 5;

export const FORK_NEEDS_SANDBOX =
  "A pull request from a fork is audited only in a sandbox, and this service runs without one.";

export interface PullAddress {
  repo: string;
  number: number;
}

interface PullReaderDeps {
  config: Config;
  platforms: Platforms;
}

/** `notes` and `caveats` are for the verdict. */
interface PullTask {
  task: Task;
  ownTask: boolean;
  notes: string[];
  caveats: string[];
}

interface FetchedPull {
  host: CodeHost;
  facts: PullRequestFacts;
  readAt: number;
}

/** Reads the pull request without its task. */
export async function fetchPull(
  { platforms }: PullReaderDeps,
  { repo, number }: PullAddress,
  signal: AbortSignal,
): Promise<FetchedPull> {
  const host = platforms.hostOf(repo);
  if (!host) throw new PermanentError(`The repository ${repo} has no code host in the config.`);
  const readAt = await platforms.timeOn(host.platform);
  return { host, readAt, facts: await host.readPullRequest(repo, number, signal) };
}

export async function readPull(
  deps: PullReaderDeps,
  address: PullAddress,
  signal: AbortSignal,
  fetched?: FetchedPull,
): Promise<PullTask & { reading: PullReading }> {
  const { config } = deps;
  const { repo, number } = address;
  const { host, facts, readAt } = fetched ?? (await fetchPull(deps, address, signal));
  const { url, state, head, headRef, fromFork, draft, author } = facts;
  const issue = { ...host.conversationOf({ repo, number, url }), title: facts.text.title };
  const closed = state === "open" ? await host.issuesClosedBy(repo, number, signal) : [];
  const found = await taskOf(deps, { host, repo, issue, facts }, closed, signal);
  const { ownTask, task, caveats } = found;
  // Closing one more issue changes the task, even if that issue is left out.
  const taskDigest = textDigestOf({ ...task, description: [task.description, ...caveats].join("\n") });
  const mode = config.repos[repoNamed(config.repos, repo) ?? ""]?.pullRequests.audit ?? "never";
  const { webUrl } = await host.locate(repo, signal);
  const reading: PullReading = {
    pull: { number, url, state, head, headRef, fromFork, draft, taskDigest, ownTask, readAt },
    issue,
    // This branch is never created. No issue's branch has a second slash, so none can have this name.
    target: { repo, baseBranch: facts.base, branch: `countersign/pull/${number}`, webUrl },
    author,
    automatic: mode === "all",
    refusal:
      mode === "never"
        ? "Other people's pull requests are not audited in this repository, because its pullRequests.audit is never."
        : fromFork && config.sandbox === "off"
          ? FORK_NEEDS_SANDBOX
          : null,
  };
  return { ...found, reading };
}

/** The issues are read as references are: only what the team wrote, and only if the pull request's readers may see it. */
async function taskOf(
  { platforms }: PullReaderDeps,
  { host, repo, issue, facts }: { host: CodeHost; repo: string; issue: Issue; facts: PullRequestFacts },
  closed: Issue[],
  signal: AbortSignal,
): Promise<PullTask> {
  const audience = { issue, isRepoPrivate: () => host.isPrivate(repo, signal) };
  const tasks: Task[] = [];
  const notes: string[] = [];
  const caveats: string[] = [];
  for (const { tracker, identifier } of closed.slice(0, MOST_ISSUES)) {
    const read = await platforms.tracker(tracker).references?.read(identifier, audience, signal);
    if (!read || "withheld" in read)
      caveats.push("An issue that it closes could not be given to the auditor.");
    else if (!read.text)
      caveats.push(
        `It closes ${identifier}, which is left out because someone outside the team may have written it.`,
      );
    else {
      const remarks = read.comments.map((comment, index) => ({ ...comment, id: `${identifier}-${index}` }));
      tasks.push({ ...read.text, remarks });
      const byAuthor = read.author === facts.author.name ? ", which the pull request's author wrote" : "";
      notes.push(`The task is ${identifier}${byAuthor}.`);
    }
  }
  if (closed.length > MOST_ISSUES)
    caveats.push(`Only ${MOST_ISSUES} of the issues that it closes were read.`);

  const [first = { title: facts.text.title, description: facts.text.body, remarks: [] }, ...more] = tasks;
  const task = {
    title: first.title,
    description: [first.description, ...more.map((one) => `## ${one.title}\n\n${one.description}`)].join(
      "\n\n",
    ),
    remarks: tasks.flatMap(({ remarks }) => remarks),
  };
  const ownTask = tasks.length === 0;
  if (ownTask) notes.push("The author wrote the task: it is the pull request's own title and description.");
  if (task.remarks.length === 0 && (await visibleMarkdown(task.description)).value.trim() === "")
    caveats.push("The task is empty apart from its title, so there was little to judge the change against.");
  return { task, ownTask, notes, caveats };
}
