import type { IssueText } from "../../dispatch/model/issue.js";
import { nulSeparated } from "../../git/git.js";
import type { Repository } from "../../git/repository.js";

const MOST_MERGED_MESSAGES = 50;

/** One first-parent step of a branch: a merge commit, a squashed pull request or a plain commit. */
export type MergedChange = { commit: string; pull?: number; task: IssueText } & (
  { base: string } | { base: null; cause: "root_commit" | "shallow_clone" | "empty" }
);

/** Newest first. */
export async function mergedChanges(repo: Repository, tip: string, last: number): Promise<MergedChange[]> {
  const args = ["log", "-z", "--first-parent", `--max-count=${last}`, "--format=%H %P%n%B", tip, "--"];
  const changes: MergedChange[] = [];
  for (const entry of nulSeparated((await repo.git(args)).stdout)) changes.push(await changeOf(repo, entry));
  return changes;
}

async function changeOf(repo: Repository, entry: string): Promise<MergedChange> {
  const [ids = "", subject = "", ...rest] = entry.split("\n");
  const [commit = "", base, merged] = ids.trim().split(" ");
  const own = { title: subject.trim(), description: rest.join("\n").trim() };
  const number = (/\(#(\d+)\)(?:$| from )/.exec(own.title) ??
    /^Merge pull request #(\d+)/.exec(own.title))?.[1];
  const change = { commit, pull: number === undefined ? undefined : Number(number), task: own };
  if (base === undefined) {
    // The log hides the parents that a shallow clone lacks, but the commit's own header names them.
    const hasParent = /^tree \w+\nparent /.test(await repo.line(["cat-file", "commit", commit]));
    return { ...change, base: null, cause: hasParent ? "shallow_clone" : "root_commit" };
  }
  if (merged !== undefined) change.task = await taskOfMerge(repo, `${base}..${commit}`, own);
  const [before, after] = (await repo.line(["rev-parse", `${base}^{tree}`, `${commit}^{tree}`])).split("\n");
  return before === after ? { ...change, base: null, cause: "empty" } : { ...change, base };
}

/** A code host quotes the pull request's title in the merge's subject, or puts it first in the body. */
async function taskOfMerge(repo: Repository, range: string, own: IssueText): Promise<IssueText> {
  const args = [
    "log",
    "-z",
    "--no-merges",
    "--reverse",
    `--max-count=${MOST_MERGED_MESSAGES}`,
    "--format=%B",
  ];
  const messages = nulSeparated((await repo.git([...args, range, "--"])).stdout).map((text) => text.trim());
  const quoted = /^Merge pull request '(.+)' \(#\d+\)/.exec(own.title)?.[1];
  const [first, ...rest] = own.description.split("\n");
  const { title, description } =
    quoted === undefined && first && /^Merge (?:pull request|branch|commit) /.test(own.title)
      ? { title: first, description: rest.join("\n").trim() }
      : { ...own, title: quoted ?? own.title };
  return { title, description: [description, ...messages].filter(Boolean).join("\n\n") };
}
