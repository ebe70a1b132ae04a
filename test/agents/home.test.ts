import { existsSync } from "node:fs";
import { link, mkdir, readdir, readFile, rm, stat, symlink } from "node:fs/promises";
import { join } from "node:path";
import { expect, test } from "vitest";
import { readHomeFile, withHomeFiles } from "../../src/agents/cli/home.js";
import { workplace } from "./workplace.js";

const FILES = { ".cli/auth.json": "the login" };
const OUTSIDE = { "outside/auth.json": "the operator's" };

const PLANTS = {
  "a link in place of the folder": (home: string, outside: string) => symlink(outside, join(home, ".cli")),
  "a link in place of the file": inFolder(symlink),
  "a second name for another file": inFolder(link),
};

function inFolder(makeLink: typeof link) {
  return async (home: string, outside: string) => {
    await mkdir(join(home, ".cli"));
    await makeLink(join(outside, "auth.json"), join(home, ".cli/auth.json"));
  };
}

test.each(Object.entries(PLANTS))("%s is followed neither before a run nor after it", async (_, plant) => {
  const { root, home } = await workplace(OUTSIDE);
  const outside = join(root, "outside");
  await plant(home, outside);

  await withHomeFiles(home, FILES, async () => {
    expect(await readHomeFile(home, ".cli/auth.json", 100)).toBe("the login");
    expect((await stat(join(home, ".cli/auth.json"))).mode & 0o777).toBe(0o600);
    await rm(join(home, ".cli"), { recursive: true });
    await plant(home, outside);
  });

  expect(await readFile(join(outside, "auth.json"), "utf8")).toBe("the operator's");
  expect(await readdir(join(home, ".cli"))).toEqual([]);
});

test("the files are removed when the run throws", async () => {
  const { home } = await workplace();
  await expect(withHomeFiles(home, FILES, () => Promise.reject(new Error("Stopped")))).rejects.toThrow(
    "Stopped",
  );
  expect(existsSync(join(home, ".cli/auth.json"))).toBe(false);
});

test("a link or an oversized file is not read", async () => {
  const { root, home } = await workplace({ ...OUTSIDE, "home/big.json": "x".repeat(101) });
  await symlink(join(root, "outside/auth.json"), join(home, "usage.json"));
  expect(await readHomeFile(home, "usage.json", 100)).toBeUndefined();
  expect(await readHomeFile(home, "big.json", 100)).toBeUndefined();
});
