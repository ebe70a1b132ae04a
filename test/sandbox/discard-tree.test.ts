import { existsSync } from "node:fs";
import { mkdir, readdir } from "node:fs/promises";
import { join } from "node:path";
import { expect, test } from "vitest";
import { discardTree } from "../../src/sandbox/filesystem/scratch.js";
import { folderWith } from "../config/folder.js";

test("a discarded tree loses its name before any of its files go, and leaves nothing", async () => {
  const root = await folderWith({});
  const mirror = join(root, "api.git");
  await mkdir(join(mirror, "objects"), { recursive: true });
  const discarding = discardTree(mirror);
  expect(existsSync(mirror)).toBe(false);
  await discarding;
  expect(await readdir(root)).toEqual([]);
});
