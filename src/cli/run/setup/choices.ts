import { existsSync } from "node:fs";
import { mkdir, rename, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { z } from "zod";
import type { Environment } from "../../../agents/cli/program.js";
import { mapValues } from "../../../common/map-values.js";
import { NO_HOST } from "../../../config/platforms.js";
import type { Config } from "../../../config/schema/settings.js";
import { readTextFile } from "../../../config/text-file.js";
import { isMapping } from "../../../config/yaml-file.js";
import { joinCommands, proposalSchema } from "../../../environment/detect/proposal.js";
import { loadConfig, settingsSchema } from "../../../service/config.js";
import { parseStored } from "../../../store/dispatches/records.js";
import type { UserRepo } from "../user-repo.js";

/** Any other field is dropped, such as a `login` that names the user's own file. */
const agentSchema = z.object({ kind: z.string(), command: z.array(z.string()).optional() });

const choicesSchema = z.object({
  configFile: z.string().nullable(),
  /** The worker, where it is not the config's. `settings` is null for one of the config's agents. */
  agent: z.object({ name: z.string(), settings: agentSchema.nullable() }).nullable(),
  /** Set where no config names the agents. */
  examiner: z.string().optional(),
  repo: z.string(),
  base: z.string(),
  // The repo's commands, where they were detected or given as flags.
  ...proposalSchema.shape,
});
/** What a `run` chose, saved so that `resume` uses the same. It holds no secret. */
export type RunChoices = z.infer<typeof choicesSchema>;

/** `name` is an issue's identifier, or `latest`. */
export async function saveChoices({ stateDir }: UserRepo, name: string, choices: RunChoices): Promise<void> {
  const file = join(stateDir, "choices", `${name}.json`);
  await mkdir(join(stateDir, "choices"), { recursive: true });
  await writeFile(`${file}.new`, JSON.stringify(choices));
  await rename(`${file}.new`, file);
}

export async function loadChoices({ stateDir }: UserRepo, name: string): Promise<RunChoices | null> {
  const json = await readTextFile(join(stateDir, "choices", `${name}.json`));
  return json === undefined ? null : parseStored(choicesSchema, json);
}

/** The config file, if any, with the chosen agent as its worker, and without its trackers and channels. */
export async function configWithAgent(
  { stateDir }: UserRepo,
  { configFile, agent, examiner }: Pick<RunChoices, "configFile" | "agent" | "examiner">,
  environment: Environment,
): Promise<Config> {
  const blank = join(stateDir, "no-config.yaml");
  await mkdir(stateDir, { recursive: true, mode: 0o700 });
  await writeFile(blank, "{}\n");
  return loadConfig(configFile !== null && existsSync(configFile) ? configFile : blank, environment, {
    local: true,
    amend(data) {
      if (!agent) return data;
      const known = isMapping(data.agents) ? data.agents : {};
      const agents = agent.settings ? { ...known, [agent.name]: agent.settings } : known;
      return {
        ...(examiner && { examiner }),
        ...data,
        agents,
        worker: agent.name,
        auditor: data.auditor ?? agent.name,
      };
    },
  });
}

/** A config whose only repo is the user's own, and whose only tracker is the local one. */
export async function configOf(
  userRepo: UserRepo,
  choices: RunChoices,
  environment: Environment,
): Promise<Config> {
  const config = await configWithAgent(userRepo, choices, environment);
  const { repo, base, install, services, setup, env, checks, agent } = choices;
  // The schema reads a config file's values, all of which are text.
  const written = checks && mapValues(checks, (check) => ({ ...check, proof: check.proof?.toString() }));
  const chosen = settingsSchema.shape.repos.parse({
    repo: { install, services, setup, env, checks: written },
  }).repo;
  const settings = config.repos[repo] ?? chosen;
  if (!settings || !chosen) throw new Error("A repo was lost in parsing.");
  const run = joinCommands([settings.install?.run, install]);
  const own = {
    ...settings,
    ...(agent && { worker: agent.name, tiers: {} }),
    host: NO_HOST,
    url: pathToFileURL(userRepo.gitDir).href,
    base,
    // Beside the config's own install, the detected one only fetches what writes the reports.
    install: run === undefined ? undefined : { ...settings.install, run },
    services: Object.keys(settings.services).length > 0 ? settings.services : chosen.services,
    setup: settings.setup ?? setup,
    env: { ...chosen.env, ...settings.env },
    checks: checks ? chosen.checks : settings.checks,
  };
  return { ...config, ...(agent && { tiers: {} }), repos: { [repo]: own }, dataDir: userRepo.stateDir };
}
