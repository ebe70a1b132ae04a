import { mkdir, readFile, rename, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { z } from "zod";
import type { Outcome } from "../../dispatch/model/events.js";
import { entriesOf } from "../../sandbox/filesystem/scratch.js";

// A run's result is kept in a file until Redis has it, so that a restart during an outage loses nothing.

const outcomeSchema = z.looseObject({ type: z.string() });
const resultSchema = z.object({
  dispatchId: z.string(),
  runId: z.string(),
  /** The holder of the run's lease. */
  holder: z.string(),
  base: z.string().optional(),
  outcome: z.custom<Outcome>((value) => outcomeSchema.safeParse(value).success),
});
export type RunResult = z.infer<typeof resultSchema>;

export async function keepResult(dataDir: string, result: RunResult): Promise<void> {
  const file = fileOf(dataDir, result);
  await mkdir(folderIn(dataDir), { recursive: true });
  await writeFile(`${file}.new`, JSON.stringify(result), { mode: 0o600, flush: true });
  await rename(`${file}.new`, file);
}

export function forgetResult(dataDir: string, result: RunResult): Promise<void> {
  return rm(fileOf(dataDir, result), { force: true });
}

export async function keptResults(dataDir: string): Promise<RunResult[]> {
  const texts = (await keptFiles(dataDir)).map((file) => readFile(file, "utf8"));
  return (await Promise.all(texts)).map((text) => resultSchema.parse(JSON.parse(text)));
}

export async function keptFiles(dataDir: string): Promise<string[]> {
  const names = await entriesOf(folderIn(dataDir));
  return names.filter((name) => name.endsWith(".json")).map((name) => join(folderIn(dataDir), name));
}

function folderIn(dataDir: string): string {
  return join(dataDir, "results");
}

function fileOf(dataDir: string, { dispatchId, runId }: RunResult): string {
  return join(folderIn(dataDir), `${dispatchId}.${runId}.json`);
}
