import { createHash, randomUUID } from "node:crypto";
import { mkdir, readdir, readFile, rename, writeFile } from "node:fs/promises";
import { join, relative } from "node:path";
import { fileURLToPath } from "node:url";
import type { Config } from "../../config/schema/settings.js";
import { readTextFile } from "../../config/text-file.js";
import type { Sandbox } from "../../sandbox/sandbox.js";
import { parseStored } from "../../store/dispatches/records.js";
import type { AuditAgents } from "../commands/local-audit.js";
import { type ReplayResult, replayResultSchema } from "./result.js";

/** `src` or `dist`, whichever is running. */
const CODE_FOLDER = fileURLToPath(new URL("../..", import.meta.url));

export interface SavedResults {
  get(commit: string): Promise<ReplayResult | null>;
  set(commit: string, result: ReplayResult): Promise<void>;
}

/** The results of earlier replays that had the same version of Countersign, settings, prompts, sandbox and agents. */
export async function savedResults(
  stateDir: string,
  config: Config,
  sandbox: Sandbox,
  { auditors, examiners }: AuditAgents,
  codeFolder = CODE_FOLDER,
): Promise<SavedResults> {
  const { repos, limits, network, tier, prompts } = config;
  const agents = [auditors, examiners].map((names) => names.map((name) => config.agents[name]));
  const ownPrompts = prompts && (await readTextFile(prompts));
  const version = await digestOfProgram(codeFolder);
  const inputs = JSON.stringify([version, repos, limits, network, tier, ownPrompts, sandbox.name, agents]);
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

/** The version number alone would not do, since it stays the same between the commits of a clone. */
async function digestOfProgram(codeFolder: string): Promise<string> {
  const entries = await readdir(codeFolder, { recursive: true, withFileTypes: true });
  const code = entries
    .filter((entry) => entry.isFile())
    .map(({ parentPath, name }) => join(parentPath, name));
  const shipped = ["package.json", "prompts.yaml"].map((name) => join(codeFolder, "..", name));
  const hash = createHash("sha256");
  for (const file of [...shipped, ...code.toSorted()])
    hash.update(`${relative(codeFolder, file)}\0`).update(await readFile(file));
  return hash.digest("hex");
}
