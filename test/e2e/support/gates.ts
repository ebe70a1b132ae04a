import { mkdtemp, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { removeTree } from "../../../src/sandbox/filesystem/scratch.js";

/** Shell commands that last until the test lets them end, or for a minute and a half at most. */
export async function createGates() {
  const dir = await mkdtemp(join(tmpdir(), "cs-gates-"));
  onTestFinished(() => removeTree(dir));
  return {
    dir,
    wait: (name: string) => `for i in $(seq 900); do [ -f ${dir}/${name} ] && break; sleep 0.1; done`,
    open: (name: string) => writeFile(join(dir, name), ""),
  };
}
