import { shorten } from "../../common/text.js";
import { formatDuration } from "../../common/units.js";
import { LiveConfig } from "../../config/live.js";
import { findReverts } from "../../git/reverts.js";
import { createLog } from "../../service/log.js";
import { createTools } from "../../service/tools.js";
import { type AuditAgents, auditAgentsOf, withTemporaryData } from "../commands/local-audit.js";
import { openLocalBranch } from "../commands/local-branch.js";
import { createDialog } from "../dialog.js";
import type { TickingTerminal } from "../output/ticker.js";
import type { ChoiceFlags } from "../run/setup/choose.js";
import { withAgentKey } from "../run/setup/prepare.js";
import { type SandboxOptions, sandboxOrConsent } from "../sandbox.js";
import { type CommonOptions, print } from "../terminal.js";
import { replayChange } from "./change.js";
import { type MergedChange, mergedChanges } from "./history.js";
import { formatReplay, labelOf, type ReplayedChange, type ReplayReport, reportOf } from "./report.js";
import { savedResults, type SavedResults } from "./saved-results.js";
import { chooseForReplay, maySpend, replayConfig } from "./setup.js";

export interface ReplayOptions extends CommonOptions, SandboxOptions, ChoiceFlags {
  last: number;
}

const NO_AGENTS: AuditAgents = { auditors: [], examiners: [] };

/** Audits the last merged changes in a copy of the repository, and leaves the user's own as it is. */
export async function replay(terminal: TickingTerminal, options: ReplayOptions): Promise<void> {
  const report = await withTemporaryData((dataDir, signal) => replayIn(terminal, options, dataDir, signal));
  print(terminal, options, report, formatReplay);
}

async function replayIn(
  terminal: TickingTerminal,
  options: ReplayOptions,
  dataDir: string,
  signal: AbortSignal,
): Promise<ReplayReport> {
  const { cwd, stderr, ticker } = terminal;
  const dialog = createDialog(terminal, signal);
  const setup = await chooseForReplay(terminal, dialog, options);
  const { userRepo, choices } = setup;
  const chosen = await replayConfig(setup, terminal.environment, dataDir);
  const branch = await ticker.track("copying the repository", () =>
    openLocalBranch(chosen, cwd, { ref: choices.base, base: choices.base }, signal),
  );
  const changes = await mergedChanges(branch.repo, branch.commit, options.last);
  const steps = changes.map(({ commit, pull }) => ({ commit, pull }));
  const reverts = await findReverts(branch.repo, steps, branch.commit);
  const sandbox = await sandboxOrConsent(chosen, options, dialog);
  if (sandbox.name === "off") dialog.tell("Without a sandbox, no change can be proven.");

  const savedWith = (agents: AuditAgents): Promise<SavedResults> =>
    savedResults(userRepo.stateDir, chosen, sandbox, agents);
  const wanted = setup.hasAgent ? auditAgentsOf(chosen, branch.settings) : NO_AGENTS;
  const left = await countUnsaved(changes, await savedWith(wanted));
  const spends = setup.hasAgent && left > 0 && (await maySpend(dialog, options, left, wanted));
  signal.throwIfAborted();
  // Results that an auditor has given already are shown without asking.
  const agents = spends || left === 0 ? wanted : NO_AGENTS;
  if (agents === NO_AGENTS)
    dialog.tell(
      `${setup.hasAgent ? "No model will run" : "No coding agent was found"}, so only the mechanical parts run.`,
    );

  const environment = spends
    ? await withAgentKey(terminal.environment, dialog, choices)
    : terminal.environment;
  // Loaded again, so that a pasted key is among the secrets that are redacted and scanned for.
  const config = await replayConfig(setup, environment, dataDir);
  const log = createLog(config, "error", stderr);
  const needed = spends ? [...agents.auditors, ...agents.examiners] : [];
  const tools = await createTools(new LiveConfig(config), sandbox, needed, { environment, log });
  const deps = tools.depsFor(config);
  const saved = await savedWith(agents);

  dialog.tell(`Replaying ${choices.base}. If this is interrupted, the same command resumes it.`);
  const replayed: ReplayedChange[] = [];
  for (const [index, change] of changes.entries()) {
    signal.throwIfAborted();
    const { commit, pull = null } = change;
    const title = deps.redact(change.task.title);
    const position = `[${index + 1}/${changes.length}]`;
    dialog.tell(`${position} ${commit.slice(0, 10)} ${shorten(title, 80)}`);
    const earlier = await saved.get(commit);
    const result = earlier ?? (await replayChange(deps, { ...agents, branch, log, ticker }, change));
    // A base may be failing only for the moment, as during a registry's outage, so the next replay tries it again.
    if (!earlier && result.outcome !== "not_audited") await saved.set(commit, result);
    const timing = earlier ? "from an earlier replay" : formatDuration(result.durationMs);
    dialog.tell(`${position} ${labelOf(result)} (${timing})`);
    replayed.push({ commit, title, pull, ...result, revertedBy: reverts.get(commit) ?? null });
  }
  return reportOf(choices.base, agents.auditors, replayed);
}

async function countUnsaved(changes: MergedChange[], saved: SavedResults): Promise<number> {
  let count = 0;
  for (const { base, commit } of changes) if (base !== null && !(await saved.get(commit))) count += 1;
  return count;
}
