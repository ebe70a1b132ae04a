import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import type { WatchedMerge } from "../../src/dispatch/model/watched-merges.js";
import { PLAIN_GIT_ENV } from "../../src/git/git.js";
import { Repository } from "../../src/git/repository.js";
import { findReverts } from "../../src/git/reverts.js";
import { baseBefore } from "../../src/stages/inspect-merges.js";
import { dispatchIn } from "../dispatch/builders.js";

const lines = (first: string, last = "z") => `${first}\nb\nc\nd\ne\nf\ng\n${last}\n`;
const TRAILER = "\n\nIssue: acme/api#12";

/** Pull request 13, of two commits, lands on a base that has moved since it began. */
function landed(method: "merge" | "squash" | "rebase" | "fast-forward") {
  const cwd = mkdtempSync(join(tmpdir(), "cs-reverts-"));
  onTestFinished(() => rmSync(cwd, { recursive: true }));
  const env = { PATH: process.env.PATH, ...PLAIN_GIT_ENV, GIT_EDITOR: "true" };
  const git = (...args: string[]) => execFileSync("git", args, { cwd, env, stdio: "pipe" }).toString().trim();
  const head = () => git("rev-parse", "HEAD");
  function commit(message: string, files: Record<string, string> = {}) {
    for (const [path, text] of Object.entries(files)) writeFileSync(join(cwd, path), text);
    git("add", "-A");
    git("commit", "-m", message);
    return head();
  }
  git("init", "-b", "main");
  commit("Start", { "total.js": lines("a"), "tax.js": "none\n" });
  git("checkout", "-b", "work");
  const own = [
    commit(`Add${TRAILER}`, { "total.js": lines("A") }),
    commit(`Tax${TRAILER}`, { "tax.js": "20\n" }),
  ];
  git("checkout", "main");
  const from = commit("Meanwhile", { "other.js": "1\n" });
  if (method === "merge") git("merge", "work");
  else if (method === "rebase") git("cherry-pick", ...own);
  else if (method === "squash") {
    git("merge", "--squash", "work");
    commit(`Add tax (#13)${TRAILER}`);
  } else {
    const caughtUp = ["-p", "work", "-p", "main", "-m", `Catch up${TRAILER}`];
    git("merge", "--ff-only", git("commit-tree", git("merge-tree", "work", "main"), ...caughtUp));
  }
  const change = { commit: head(), from, pull: 13 };
  const repo = new Repository(join(cwd, ".git"), new AbortController().signal);
  const stageUndo = () => git("checkout", from, "--", "tax.js", "total.js");
  const found = async () => (await findReverts(repo, [change], head())).get(change.commit);
  return { git, head, commit, own, change, repo, stageUndo, found };
}

test.each(["merge", "squash", "rebase", "fast-forward"] as const)(
  "%s: the base before it is found, and so is an exact undoing under any message",
  async (method) => {
    const { commit, change, repo, stageUndo, found } = landed(method);
    const merge = { commit: change.commit, fastForward: method === "fast-forward" } as WatchedMerge;
    expect(await baseBefore(repo, { dispatch: dispatchIn("done"), merge })).toBe(change.from);
    stageUndo();
    const undoing = commit("Back out the tax", { "other.js": "2\n" });
    commit("Go on", { "tax.js": "later\n" });
    expect(await found()).toBe(undoing);
  },
);

test("git revert -m 1 counts after an edit nearby and a rename, until it is itself reverted", async () => {
  const { git, head, commit, change, found } = landed("merge");
  commit("Edit nearby", { "total.js": lines("A", "Z") });
  git("mv", "total.js", "sum.js");
  commit("Rename");
  git("revert", "-m", "1", change.commit);
  expect(await found()).toBe(head());
  git("revert", "HEAD");
  expect(await found()).toBeUndefined();
  git("revert", "HEAD");
  expect(await found()).toBe(head());
});

test.each(["rebase", "fast-forward"] as const)("%s: git revert of each commit counts", async (method) => {
  const { git, own, change, found } = landed(method);
  git("revert", ...(method === "rebase" ? [change.commit, `${change.commit}^`] : own.toReversed()));
  expect(await found()).toBe(git("rev-parse", "HEAD^"));
});

test.each(["merge", "squash", "rebase"])(
  "a Revert button's pull request counts after a %s",
  async (method) => {
    const { git, head, commit, change, found } = landed("squash");
    git("checkout", "-b", "revert-13");
    git("revert", change.commit);
    git("checkout", "main");
    commit("Meanwhile", { "total.js": lines("A", "Z") });
    if (method === "rebase") git("cherry-pick", "revert-13");
    else git("merge", ...(method === "squash" ? ["--squash"] : []), "revert-13");
    if (method === "squash") commit("Undo the tax (#14)");
    expect(await found()).toBe(head());
  },
);

test.each(["This reverts commit COMMIT.", "Reverts acme/api#13"])(
  "a revert whose conflicts were resolved by hand counts by its line %j",
  async (line) => {
    const { git, commit, change, found } = landed("squash");
    commit("Edit the same lines", { "tax.js": "21\n" });
    const files = { "tax.js": "none at all\n", "total.js": lines("a") };
    const revert = commit(`Revert\n\n${line.replace("COMMIT", change.commit)}`, files);
    expect(await found()).toBe(revert);
    git("revert", "HEAD");
    expect(await found()).toBeUndefined();
  },
);

test("a revert is found behind a merge that made the base its second parent", async () => {
  const { git, head, commit, change, found } = landed("squash");
  git("revert", change.commit);
  const revert = head();
  git("checkout", "-b", "stale", change.from);
  commit("Local work", { "other.js": "2\n" });
  git("merge", "main");
  expect(await found()).toBe(revert);
});

test("mentions, ordinary edits and unknown commits are not reverts", async () => {
  const { head, commit, change, repo, found } = landed("squash");
  const claim = `Note\n\nThis reverts commit ${change.commit}.`;
  commit(claim, { "other.js": "2\n" });
  commit(claim, { "total.js": lines("A", "Z") });
  commit(`Do not revert ${change.commit} or #13\n\nReverts acme/api#130`, { "tax.js": "21\n" });
  commit("Restore one line", { "total.js": lines("a", "Z") });
  expect(await found()).toBeUndefined();
  expect(await findReverts(repo, [{ commit: "f".repeat(40) }], head())).toEqual(new Map());
});
