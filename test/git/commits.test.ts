import { mkdtemp } from "node:fs/promises";
import { join } from "node:path";
import { expect, it } from "vitest";
import { createCheckout } from "../../src/git/checkout/checkout.js";
import { catchUpCheckpoint, commitOnHeads } from "../../src/git/objects/commits.js";
import { type Files, plainGit, writeFiles } from "../stand-ins/git-remote.js";
import { BRANCH, mirrored } from "./git-fixture.js";

async function repository() {
  const repo = await mirrored({ "cart.js": "cart\n", "tax.js": "tax\n" });
  const { mirror } = repo;

  /** A checkpoint: these files changed on top of `start`. */
  async function work(files: Files, start?: string) {
    const heads = await repo.fetch();
    const commit = start ?? heads.published ?? heads.base;
    const directory = await mkdtemp(join(repo.root, "work-"));
    const { path } = await createCheckout(mirror, directory, { commit, base: commit, branch: BRANCH });
    await writeFiles(path, files);
    await plainGit(path, "add", "--all");
    const tree = await plainGit(path, "write-tree");
    await plainGit(path, "push", "--quiet", "origin", `${tree}:refs/trees/${tree}`);
    return commitOnHeads(mirror, tree, heads, "Work");
  }

  return {
    ...repo,
    work,
    update: async (commit: string) => catchUpCheckpoint(mirror, commit, await repo.fetch(), "Work"),
    publish: (commit: string) => mirror.push(commit, `refs/heads/${BRANCH}`),
    parents: async (commit: string) => (await mirror.line(["rev-parse", `${commit}^@`])).split("\n"),
  };
}

it("makes no commit for no change, and leaves work that is up to date alone", async () => {
  const { work, update, fetch } = await repository();
  expect(await work({})).toBe((await fetch()).base);
  const commit = await work({ "cart.js": "ours\n" });
  expect(await update(commit)).toEqual({ commit, conflicts: [] });
});

it("puts the work on a base that has moved, as one commit that undoes nothing of it", async () => {
  const { work, update, remote, parents, changes } = await repository();
  const ours = await work({ "cart.js": "ours\n" });
  const base = await remote.push({ "tax.js": null, "new.js": "theirs\n" });
  const { commit, conflicts } = await update(ours);
  expect(conflicts).toEqual([]);
  expect(await parents(commit)).toEqual([base]);
  expect(await changes(base, commit)).toEqual({ "cart.js": "100644" });
});

it("names conflicts and leaves markers, and the worker's resolution settles them", async () => {
  const { work, update, remote, read } = await repository();
  const ours = await work({ "cart.js": "ours\n", "tax.js": "ours\n", "é x.js": "ours\n" });
  await remote.push({ "cart.js": "theirs\n", "tax.js": null, "é x.js": "theirs\n" });
  const { commit, conflicts } = await update(ours);
  expect(conflicts).toEqual(["cart.js", "tax.js", "é x.js"]);
  expect(await read(commit, "cart.js")).toMatch(/^<{7} .*\nours\n={7}\ntheirs\n>{7} /);
  const resolved = await work({ "cart.js": "both\n", "é x.js": "both\n" }, commit);
  expect(await update(resolved)).toEqual({ commit: resolved, conflicts: [] });
});

it("keeps people's commits on the branch, and never pushes over them", async () => {
  const { work, update, publish, remote, parents, changes } = await repository();
  await publish(await work({ "cart.js": "first\n" }));
  const ours = await work({ "cart.js": "second\n" });
  const theirs = await remote.push({ "review.js": "by a person\n" }, BRANCH);
  const base = await remote.push({ "tax.js": "moved\n" });
  await expect(publish(ours)).rejects.toMatchObject({ name: "GitError" });
  expect(await remote.git("rev-parse", BRANCH)).toBe(theirs);

  const { commit } = await update(ours);
  expect(await parents(commit)).toEqual([theirs, base]);
  expect(await changes(base, commit)).toEqual({ "cart.js": "100644", "review.js": "100644" });
  await publish(commit);
  expect(await remote.git("show", `${BRANCH}:cart.js`)).toBe("second");
});

it("starts from the base again once the branch has been merged", async () => {
  const { work, update, publish, remote, parents } = await repository();
  await publish(await work({ "cart.js": "first\n" }));
  const ours = await work({ "cart.js": "second\n" });
  await remote.git("update-ref", "refs/heads/main", BRANCH);
  const base = await remote.push({ "tax.js": "moved\n" });
  expect(await parents((await update(ours)).commit)).toEqual([base]);
});

it("never publishes what an earlier checkpoint held", async () => {
  const { work, update, publish, remote } = await repository();
  const first = await work({ "cart.js": "ours\n", "leak.txt": "private\n" });
  const second = await work({ "leak.txt": null }, first);
  await remote.push({ "tax.js": "moved\n" });
  await publish((await update(second)).commit);
  expect(await remote.git("rev-list", "--count", `main..${BRANCH}`)).toBe("1");
  expect(await remote.git("rev-list", "--objects", "--all")).not.toContain("leak.txt");
});

it.each([
  ["taken back", false],
  ["rewritten", true],
])("does not bring back a commit that was %s by a force-push", async (_how, rewritten) => {
  const { work, update, remote, parents, changes } = await repository();
  await remote.push({ "leak.txt": "private\n" });
  const ours = await work({ "cart.js": "ours\n" });
  const unchanged = await work({});
  await remote.git("update-ref", "refs/heads/main", "main~");
  if (rewritten) await remote.push({ "tax.js": "moved\n" });
  const base = await remote.git("rev-parse", "main");

  const { commit } = await update(ours);
  expect(await parents(commit)).toEqual([base]);
  expect(await changes(base, commit)).toEqual({ "cart.js": "100644" });
  expect((await update(unchanged)).commit).toBe(base);
});
