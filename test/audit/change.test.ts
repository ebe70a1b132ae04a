import { expect, test } from "vitest";
import { findRefusals } from "../../src/audit/threads/reader.js";
import { changeOf } from "../support/change.js";

test("bulk loses its hunks before a small edit does, and is recorded as unread", async () => {
  const rows = (count: number) => "1\n".repeat(count);
  const change = await changeOf(
    { "z.js": "old\n" },
    { "a.csv": rows(70_000), "b.csv": rows(60_000), "c\ndiff --git .txt": "", "z.js": "new\n" },
  );
  expect(change.files.map(({ path, opaque, hunks }) => [path, opaque, hunks[0]?.added.length])).toEqual([
    ["a.csv", true, undefined],
    ["b.csv", false, 60_000],
    ["c\ndiff --git .txt", false, undefined],
    ["z.js", false, 1],
  ]);
  expect(change.unread).toEqual(new Set(["a.csv"]));
});

test("a file that is too large is never held whole, and is recorded as unread", async () => {
  const change = await changeOf({ "a.txt": "a" }, { "big.txt": "x".repeat(5_000_000), "empty.txt": "" });
  const contents = ["big.txt", "empty.txt", "a.txt", "none"].map((path) => change.read("head", path));
  expect(await Promise.all(contents)).toEqual(["", "", "a", null]);
  expect(change.unread).toEqual(new Set(["big.txt"]));
});

test("conflict markers are found in a file that is too large to diff", async () => {
  const change = await changeOf(
    {},
    { "big.txt": `${"a line\n".repeat(400_000)}<<<<<<< ${"a".repeat(40)}\n` },
  );
  expect((await findRefusals(change, [])).refusals).toEqual([
    expect.stringContaining("big.txt still holds conflict markers"),
  ]);
});
