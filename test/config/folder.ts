import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { SetupError } from "../../src/common/errors.js";
import { loadConfig } from "../../src/service/config.js";

/** A folder with these files, for the length of one test. */
export async function folderWith(files: Record<string, string | Buffer>) {
  const dir = await mkdtemp(join(tmpdir(), "countersign-config-"));
  onTestFinished(() => rm(dir, { recursive: true }));
  for (const [name, content] of Object.entries(files)) await writeFile(join(dir, name), content);
  return dir;
}

/** The message of the `SetupError`, without the folder. */
export async function refusalOf(loading: Promise<unknown>) {
  try {
    await loading;
  } catch (error) {
    if (error instanceof SetupError) return error.message.replace(/^\S*\/countersign-config-\w+\//gm, "");
    throw error;
  }
  throw new Error("It was accepted.");
}

export async function loadWith(files: Record<string, string>) {
  return loadConfig(join(await folderWith(files), "countersign.yaml"), {});
}
