import { assignmentOf, type Dispatch } from "../../dispatch/model/dispatch.js";
import type { Outcome } from "../../dispatch/model/events.js";
import { type AuditedPull, type PullReading, voidingChange } from "../../dispatch/model/pull-audit.js";
import { mergeTrees } from "../../git/objects/commits.js";
import type { Repository } from "../../git/repository.js";
import { auditCommits } from "../audit.js";
import type { StageDeps } from "../deps.js";
import type { StageContext } from "../stage.js";
import { FORK_NEEDS_SANDBOX, readPull } from "./read.js";

const SHOWN_CONFLICTS = 5;

/** Audits someone else's pull request as it would land on its base. The merge is local, and nothing is pushed. */
export async function auditPull(deps: StageDeps, context: StageContext, pull: AuditedPull): Promise<Outcome> {
  const { dispatch, signal } = context;
  const { number, head, fromFork } = pull;
  const address = { repo: dispatch.target?.repo ?? "", number };
  const { reading, task, notes, caveats } = await readPull(deps, address, signal);
  const ended = { type: "pull-audited", reading } as const;
  if (isOvertaken(dispatch, reading)) return ended;
  const refusal = reading.refusal ?? (fromFork && !deps.sandboxed ? FORK_NEEDS_SANDBOX : null);
  if (refusal) return { ...ended, problem: refusal };

  const { target } = assignmentOf({ ...dispatch, task });
  const repo = await deps.openRepo(target.repo, signal, fromFork);
  const { base } = await context.heads();
  if (!(await repo.mirror.resolve(`${head}^{commit}`)))
    throw new Error(`The remote's ${pull.headRef} does not hold the commit ${head}.`);
  const landed = await mergeLocally(repo.mirror, head, base);
  if ("conflicts" in landed) {
    const paths = landed.conflicts.slice(0, SHOWN_CONFLICTS).join(", ");
    return { ...ended, problem: `It conflicts with ${target.baseBranch}, in ${paths}.` };
  }

  // An install snapshot that is made from the change serves only its branch, so each commit gets a name of its own.
  const current = { ...dispatch, task, target: { ...target, branch: `${target.branch}-${head}` } };
  const { report, diff, brokenOnBase } = await auditCommits(
    fromFork ? withOwnCache(deps, `fork:${dispatch.id}:${head}`) : deps,
    repo,
    { base, commit: landed.commit },
    { ...context, dispatch: current },
  );
  const latest = (await readPull(deps, address, signal)).reading;
  if (isOvertaken(dispatch, latest)) return { ...ended, reading: latest };
  if (brokenOnBase) {
    const hint = fromFork ? " A fork's audit runs without setupEnv." : "";
    return {
      ...ended,
      problem: `On the base branch too, ${brokenOnBase.name} ${brokenOnBase.summary}.${hint}`,
    };
  }
  const merged = `It was audited as merged into ${target.baseBranch}, and line numbers are those of that merge.`;
  return {
    ...ended,
    diff,
    report: {
      ...report,
      commit: head,
      notes: landed.commit === head ? notes : [...notes, merged],
      caveats: [...caveats, ...report.caveats],
    },
  };
}

function isOvertaken(dispatch: Dispatch, reading: PullReading): boolean {
  return reading.pull.state !== "open" || voidingChange(dispatch, reading) !== null;
}

/** The merge has a fixed date, so that a repeat finds the cached results and any approval of it. */
async function mergeLocally(
  repo: Repository,
  head: string,
  base: string,
): Promise<{ commit: string } | { conflicts: string[] }> {
  if (await repo.contains(head, base)) return { commit: head };
  const { tree, paths } = await mergeTrees(repo, head, base);
  if (paths.length > 0) return { conflicts: paths };
  return { commit: await repo.commit(tree, [head, base], "Merge the base\n", await repo.dateOf(base)) };
}

function withOwnCache(deps: StageDeps, prefix: string): StageDeps {
  const { cache } = deps;
  return {
    ...deps,
    cache: {
      get: (key) => cache.get(`${prefix}:${key}`),
      set: (key, value, ttlMs) => cache.set(`${prefix}:${key}`, value, ttlMs),
    },
  };
}
