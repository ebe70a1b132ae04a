import { detectAgents } from "../../agents/detect.js";
import { SetupError } from "../../common/errors.js";
import { mapValues } from "../../common/map-values.js";
import type { Config } from "../../config/schema/settings.js";
import { counted } from "../../dispatch/model/grade.js";
import type { AuditAgents } from "../commands/local-audit.js";
import { defaultBase } from "../commands/local-branch.js";
import type { Dialog } from "../dialog.js";
import { configOf, configWithAgent, type RunChoices } from "../run/setup/choices.js";
import {
  agentNamesIn,
  type ChoiceFlags,
  chooseAgent,
  chooseCommands,
  chooseRepo,
  configFileFor,
} from "../run/setup/choose.js";
import { findUserRepo, type UserRepo } from "../run/user-repo.js";
import type { Terminal } from "../terminal.js";

/** A config does not load without an agent. This one is never run. */
const UNUSED_AGENT = { name: "unused", settings: { kind: "claude" } };

export interface ReplaySetup {
  userRepo: UserRepo;
  /** `base` is the branch to replay. */
  choices: RunChoices;
  hasAgent: boolean;
}

/** Chooses the agent and the checks as `run` does, but can do without an agent. */
export async function chooseForReplay(
  terminal: Terminal,
  dialog: Dialog,
  flags: ChoiceFlags,
): Promise<ReplaySetup> {
  const { environment } = terminal;
  const userRepo = await findUserRepo(terminal);
  const root = await userRepo?.own.line(["rev-parse", "--show-toplevel"], { expect: [128] });
  if (!userRepo || !root) throw new SetupError("Run this inside a git repository's working tree.");
  const configFile = configFileFor(terminal, root, flags.config);
  const configured = await agentNamesIn(configFile);
  const hasAgent = flags.agent !== undefined || configured.length > 0 || detectAgents(environment).length > 0;
  const agent = hasAgent ? chooseAgent(terminal, dialog, configured, flags.agent) : UNUSED_AGENT;
  const examiner = configured.length === 0 ? agent?.name : undefined;
  const config = await configWithAgent(userRepo, { configFile, agent }, environment);
  const repo = await chooseRepo(config, userRepo, flags.repo);
  const settings = config.repos[repo];
  const base = (await defaultBase(userRepo.own, settings?.base)) ?? settings?.base ?? "HEAD";
  if (!(await userRepo.own.resolve(`${base}^{commit}`)))
    throw new SetupError(`This repository has no commit on ${base}, so there is nothing to replay.`);
  const commands = await chooseCommands(dialog, root, settings, flags);
  return { userRepo, hasAgent, choices: { configFile, agent, examiner, repo, base, ...commands } };
}

/** `run` makes the chosen agent its worker. A replay has no worker, so there it replaces the auditor. */
export async function replayConfig(
  { userRepo, choices }: ReplaySetup,
  environment: Terminal["environment"],
  dataDir: string,
): Promise<Config> {
  const config = await configOf(userRepo, choices, environment);
  const repos = mapValues(config.repos, (repo) => ({
    ...repo,
    auditor: choices.agent?.name ?? repo.auditor,
  }));
  return { ...config, repos, dataDir };
}

/** Says how many runs the changes take, and asks. Without a terminal, only `--agent` is consent. */
export async function maySpend(
  dialog: Dialog,
  flags: ChoiceFlags,
  changes: number,
  { auditors, examiners }: AuditAgents,
): Promise<boolean> {
  const roles = [
    ...examiners.slice(0, 1).map((name) => `${name} as examiner`),
    ...auditors.map((name) => `${name} as auditor`),
  ];
  dialog.tell(
    `Auditing ${counted(changes, "change")} takes about ${counted(changes * roles.length, "agent run")}: ${roles.join(" and ")} for each. Probes and retries add runs, and no budget applies.`,
  );
  if (examiners.length === 0) dialog.tell("The config has no `examiner`, so no change can be proven.");
  if (dialog.isInteractive)
    return /^y(?:es)?$/i.test(
      (await dialog.ask("Spend that? If not, only the mechanical parts run. [y/N]")) ?? "",
    );
  if (flags.agent === undefined)
    dialog.tell("There is no terminal to ask. To allow these runs, give --agent.");
  return flags.agent !== undefined;
}
