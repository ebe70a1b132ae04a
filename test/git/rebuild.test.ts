import { expect, test } from "vitest";
import { rebuildOnNewBase } from "../../src/git/mirror/rebuild.js";
import { catchUpCheckpoint, commitOnHeads } from "../../src/git/objects/commits.js";
import { withFiles } from "../../src/git/objects/trees.js";
import { shell } from "../sandbox/workplace.js";
import { BRANCH, mirrored } from "./git-fixture.js";

async function onLeakyBase(work: Record<string, string>) {
  const repo = await mirrored({ "a.txt": "a\n" });
  const { remote, mirror } = repo;
  const clean = await remote.git("rev-parse", "main");
  const builtOn = await remote.push({ "leak.txt": "leak\n", "a.txt": "leaky\n" });
  await remote.git("branch", BRANCH, "main");
  await remote.push(work, BRANCH);
  const heads = async () => rebuildOnNewBase(mirror, await repo.fetch(), builtOn, "main");
  return { ...repo, clean, builtOn, heads };
}

test("a branch is left alone while the base only moves forward", async () => {
  const { remote, heads } = await onLeakyBase({ "b.txt": "b\n" });
  await remote.push({ "c.txt": "c\n" });
  expect(await heads()).toEqual({
    base: await remote.git("rev-parse", "main"),
    published: await remote.git("rev-parse", BRANCH),
  });
});

test("what a person merged in from the base leaves with it", async () => {
  const { root, remote, heads, builtOn, changes } = await onLeakyBase({ "b.txt": "b\n" });
  await remote.push({ "later-leak.txt": "leak\n" });
  await shell(
    root,
    `git clone -q -b ${BRANCH} ${remote.path} theirs; cd theirs; git merge -q --no-edit origin/main; git push -q`,
  );
  await remote.git("update-ref", "refs/heads/main", builtOn);
  const { base, published } = await heads();
  expect(Object.keys(await changes(base, published!))).toEqual(["b.txt"]);
});

test("a conflict with the new base is the worker's, once", async () => {
  const { remote, mirror, heads, clean } = await onLeakyBase({ "a.txt": "mine\n" });
  await remote.git("update-ref", "refs/heads/main", clean);
  const first = await heads();
  const start = await catchUpCheckpoint(mirror, first.published!, first, "Work\n");
  expect(start.conflicts).toEqual(["a.txt"]);

  const resolved = await commitOnHeads(
    mirror,
    await withFiles(mirror, start.commit, { "a.txt": "both\n" }),
    first,
    "Work\n",
  );
  expect(await catchUpCheckpoint(mirror, resolved, await heads(), "Work\n")).toEqual({
    commit: resolved,
    conflicts: [],
  });
});
