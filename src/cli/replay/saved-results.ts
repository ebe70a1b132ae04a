import { createHash, randomUUID } from "node:crypto";
import { mkdir, rename, writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { Config } from "../../config/schema/settings.js";
import { readTextFile } from "../../config/text-file.js";
import type { Sandbox } from "../../sandbox/sandbox.js";
import { parseStored } from "../../store/dispatches/records.js";
import type { AuditAgents } from "../commands/local-audit.js";
import { type ReplayResult, replayResultSchema } from "./result.js";

/** Raise it when the meaning or the shape of a result changes. */
const FORMAT = 1;

export interface SavedResults {
  get(commit: string): Promise<ReplayResult | null>;
  set(commit: string, result: ReplayResult): Promise<void>;
}

/** The results of earlier replays that had the same settings, prompts, sandbox and agents. */
export async function savedResults(
  stateDir: string,
  config: Config,
  sandbox: Sandbox,
  { auditors, examiners }: AuditAgents,
): Promise<SavedResults> {
  const { repos, limits, network, tier, prompts } = config;
  const agents = [auditors, examiners].map((names) => names.map((name) => config.agents[name]));
  const ownPrompts = prompts && (await readTextFile(prompts));
  const inputs = JSON.stringify([FORMAT, repos, limits, network, tier, ownPrompts, sandbox.name, agents]);
  const folder = join(stateDir, "replay", createHash("sha256").update(inputs).digest("hex").slice(0, 32));
  return {
    async get(commit) {
      const json = await readTextFile(join(folder, `${commit}.json`));
      return json === undefined ? null : parseStored(replayResultSchema, json);
    },
    async set(commit, result) {
      const draft = join(folder, `${randomUUID()}.new`);
      await mkdir(folder, { recursive: true });
      await writeFile(draft, JSON.stringify(result));
      await rename(draft, join(folder, `${commit}.json`));
    },
  };
}
