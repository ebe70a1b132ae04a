import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { DETECTABLE_KINDS, detectAgents, isDetectable } from "../../../agents/detect.js";
import { SetupError } from "../../../common/errors.js";
import type { Config, RepoConfig } from "../../../config/schema/settings.js";
import { isMapping, YamlFile } from "../../../config/yaml-file.js";
import { detectProject } from "../../../environment/detect/project.js";
import { describeChecks, joinCommands, type Proposal } from "../../../environment/detect/proposal.js";
import type { Dialog } from "../../dialog.js";
import { describeExaminer } from "../../output/format.js";
import { DEFAULT_CONFIG, type Terminal } from "../../terminal.js";
import { startingPoint, type UserRepo } from "../user-repo.js";
import { configWithAgent, type RunChoices } from "./choices.js";

export interface ChoiceFlags {
  config: string;
  agent?: string;
  repo?: string;
  check?: string[];
  yes?: boolean;
}

/** Chooses the agent and the checks: from the flags, else the config file, else by detection. */
export async function choose(
  terminal: Terminal,
  dialog: Dialog,
  userRepo: UserRepo,
  flags: ChoiceFlags,
): Promise<RunChoices> {
  const { root, base, dirty } = await startingPoint(userRepo);
  const configFile = configFileFor(terminal, root, flags.config);
  const configuredAgents = await agentNamesIn(configFile);
  const agent = chooseAgent(terminal, dialog, configuredAgents, flags.agent);
  const examiner = configuredAgents.length === 0 ? agent?.name : undefined;
  if (examiner) dialog.tell(describeExaminer(examiner));
  const config = await configWithAgent(userRepo, { configFile, agent }, terminal.environment);
  const repo = await chooseRepo(config, userRepo, flags.repo);
  dialog.tell(`Starting from ${base}.${dirty ? " Your uncommitted changes are not part of the work." : ""}`);

  const commands = await chooseCommands(dialog, root, config.repos[repo], flags);
  return { configFile, agent, examiner, repo, base, ...commands };
}

/** The repo's commands that the config does not give: from the flags, else by detection in `root`. */
export async function chooseCommands(
  dialog: Dialog,
  root: string,
  configured: RepoConfig | undefined,
  flags: ChoiceFlags,
): Promise<Proposal> {
  const given =
    flags.check && Object.fromEntries(flags.check.map((run, index) => [`check-${index + 1}`, { run }]));
  if (Object.keys(configured?.checks ?? {}).length > 0) return { checks: given };

  const ownInstall = (configured?.install ?? configured?.setup) !== undefined;
  const { proposal, hasTests, notes } = detectProject(root, {
    install: ownInstall,
    setup: configured?.setup !== undefined && configured.install === undefined,
    checks: given !== undefined,
  });
  const chosen = {
    ...proposal,
    setup: configured?.setup ?? proposal.setup,
    checks: given ?? proposal.checks,
  };
  const install = joinCommands([configured?.install?.run, chosen.install]);
  if (install) dialog.tell(`Install: ${install}`);
  if (chosen.setup) dialog.tell(`Setup: ${chosen.setup}`);
  for (const line of [...describeChecks(chosen), ...notes]) dialog.tell(line);
  if (!given && !hasTests) dialog.tell("The audit will run no tests. Give a command with --check.");
  const asks = !given && !flags.yes && dialog.isInteractive;
  if (asks && !/^(?:y|yes|)$/i.test((await dialog.ask("Go on? [Y/n]")) ?? "n"))
    throw new SetupError("Nothing was started. Give the checks that you want with --check.");
  return chosen;
}

/** The file that `--config` names, or else the default one, here or at the top of the repository. */
export function configFileFor({ cwd }: Terminal, root: string, given: string): string | null {
  if (given !== DEFAULT_CONFIG) return resolve(cwd, given);
  return [cwd, root].map((dir) => resolve(dir, DEFAULT_CONFIG)).find(existsSync) ?? null;
}

export async function agentNamesIn(configFile: string | null): Promise<string[]> {
  if (configFile === null) return [];
  const { data } = await YamlFile.read(configFile, "Create it, or leave out --config.");
  return isMapping(data) && isMapping(data.agents) ? Object.keys(data.agents) : [];
}

export function chooseAgent(
  { cwd, environment }: Terminal,
  dialog: Dialog,
  configured: string[],
  wanted: string | undefined,
): RunChoices["agent"] {
  if (wanted === undefined && configured.length > 0) return null;
  if (wanted !== undefined && configured.includes(wanted)) return { name: wanted, settings: null };
  if (wanted?.includes("/"))
    return { name: "command", settings: { kind: "command", command: [resolve(cwd, wanted)] } };
  if (wanted !== undefined && !isDetectable(wanted)) {
    const names = [...new Set([...configured, ...DETECTABLE_KINDS])].join(", ");
    throw new SetupError(`--agent takes one of ${names}, or a path such as ./agent.sh.`);
  }
  const found = detectAgents(environment).find(({ kind }) => wanted === undefined || kind === wanted);
  if (!found) {
    const names = wanted ?? DETECTABLE_KINDS.join(", ");
    throw new SetupError(
      `No coding agent is on PATH (looked for ${names}). Install one, or give --agent ./PROGRAM.`,
    );
  }
  const { kind, key } = found;
  dialog.tell(`Agent: ${kind}${key ? `, with ${key}` : ""}`);
  return { name: kind, settings: { kind } };
}

export async function chooseRepo(
  { repos }: Config,
  userRepo: UserRepo,
  wanted: string | undefined,
): Promise<string> {
  const names = Object.keys(repos);
  if (wanted === undefined && names.length <= 1) return names[0] ?? userRepo.name;
  const origin = await userRepo.own.line(["config", "remote.origin.url"], { expect: [1] });
  const path = `/${wanted ?? origin.replace(/(?:\.git)?\/?$/, "").replace(":", "/")}`.toLowerCase();
  const name = names.find((known) => path.endsWith(`/${known.toLowerCase()}`));
  if (name !== undefined) return name;
  throw new SetupError(
    `Say whose checks to run with --repo, one of: ${names.join(", ") || "the config has none"}.`,
  );
}
