// Whether a pull request may be merged. The rules and the `merge` stage both ask here.
import type { AuditReport } from "../../model/audit-report.js";
import type { Dispatch } from "../../model/dispatch.js";
import { counted, currentPass, type Grade, gradeOf } from "../../model/grade.js";
import type { MergeConditions, MergeGround, MergeState } from "../../model/merge.js";
import { isTaskOutdated } from "../../model/task-changes.js";

/** A larger change is not merged unreviewed. */
const LARGEST_UNREVIEWED = { files: 20, lines: 400 };

const AUDIT_AGAIN = "Say `/countersign retry` to have it audited again.";
const TASK_CHANGED = `The task has changed since the pass. ${AUDIT_AGAIN}`;
export const BASE_CHANGED = `Its base was changed or rewritten after the pass. ${AUDIT_AGAIN}`;
const PUSHED_TO = "A person has pushed to it.";
const WITHDRAWN = "The issue was closed, or the request for this work was withdrawn.";

export interface MergePass {
  commit: string;
  base: string;
  grade: Grade;
}

/** The pass on which the pull request could be merged, or else a sentence that says why there is none. */
export function passToMerge(dispatch: Dispatch): MergePass | string {
  const { state, delivery, merge, round, task, run } = dispatch;
  if (!delivery) return `No work has passed its audit: it is ${state}.`;
  if (!delivery.pullRequest) return "There is no pull request, since the repository has no code host.";
  if (delivery.state !== "open") return `The pull request is ${delivery.state}.`;
  if (delivery.unpassed) return "The work has not passed its audit.";
  if (state !== "done") return `Only finished work is merged, and this is ${state}.`;
  if (round.withdrawn) return WITHDRAWN;
  if (delivery.baseLost || merge?.retargeted) return BASE_CHANGED;
  if (isTaskOutdated(dispatch)) return TASK_CHANGED;
  if (run?.stage === "recheck") return "Its latest commit is being audited.";
  if (task && merge?.recheck && merge.commit === delivery.heads.at(-1))
    return merge.recheck.pass
      ? { commit: merge.commit, ...merge.recheck.pass }
      : `Its latest commit has not passed its audit. ${AUDIT_AGAIN}`;
  const report = task && currentPass(dispatch);
  const grade = report && gradeOf(report)?.grade;
  return report && grade
    ? { commit: report.commit, base: report.base, grade }
    : `No pass is on record for its latest commit. ${AUDIT_AGAIN}`;
}

/** What keeps a commit out of the queue, whatever the host says. */
export function knownObstacle(dispatch: Dispatch, { stop, failure }: MergeState): string | null {
  const pass = passToMerge(dispatch);
  if (typeof pass === "string") return pass;
  const why = stop ? `Stopped by ${stop.by}.` : failure;
  return why ? `${why} Say \`/countersign merge\` to queue it again.` : null;
}

export interface MergeAssessment {
  /** Null unless `reasons` is empty. */
  ground: MergeGround | null;
  reasons: string[];
  /** Only unfinished CI is in the way. */
  awaitsCi: boolean;
}

export function assessMerge(dispatch: Dispatch, merge: MergeState, now: MergeConditions): MergeAssessment {
  const known = knownObstacle(dispatch, merge);
  if (known) return { ground: null, reasons: [known], awaitsCi: false };
  const { ground, holds } = groundOf(dispatch, merge, now);
  const { failing, pending } = now.checks;
  const obstacles = [
    ...holds,
    now.head !== merge.commit && "Its branch is not at the commit that passed.",
    now.issue === "withdrawn" && WITHDRAWN,
    now.issue === "changed" && TASK_CHANGED,
    now.draft && "It is a draft.",
    now.requestsForChanges.length > 0 && `Changes are requested by ${now.requestsForChanges.join(", ")}.`,
    failing.length > 0 && `CI fails: ${failing.join(", ")}.`,
    merge.redBase?.commit === now.baseTip && `${merge.redBase.why}, so it waits for the base to move.`,
    ...now.unmetRules,
  ].filter((reason) => reason !== false);
  const reasons =
    pending.length > 0 ? [...obstacles, `CI has not finished: ${pending.join(", ")}.`] : obstacles;
  const awaitsCi = obstacles.length === 0 && pending.length > 0;
  return { ground: reasons.length === 0 ? ground : null, reasons, awaitsCi };
}

function groundOf(
  dispatch: Dispatch,
  merge: MergeState,
  { setting, approved, unreviewed }: MergeConditions,
): { ground: MergeGround | null; holds: string[] } {
  if (merge.command) return { ground: "command", holds: [] };
  if (setting === "never")
    return { ground: null, holds: ["Nobody has said `/countersign merge` for this commit."] };
  if (approved.some((commit) => commit === merge.commit || merge.earlier.includes(commit)))
    return { ground: "approval", holds: [] };
  const review = "It needs an approval of this commit, or `/countersign merge`.";
  if (!unreviewed || !dispatch.audit) return { ground: null, holds: [review] };
  const holds =
    merge.commit === dispatch.delivery?.commit ? holdsOf(dispatch, dispatch.audit, unreviewed) : [PUSHED_TO];
  return holds.length === 0 ? { ground: "proven", holds } : { ground: null, holds: [...holds, review] };
}

/** What keeps a pass from being merged unreviewed. */
function holdsOf(
  { replies, task, delivery, merge }: Dispatch,
  report: AuditReport,
  { byTeam, suspended, changesDependencies, pushedTo }: NonNullable<MergeConditions["unreviewed"]>,
): string[] {
  const found = (kind: string): boolean => report.findings.some((finding) => finding.kind === kind);
  const { files = Infinity, added = 0, removed = 0 } = report.size ?? {};
  const most = LARGEST_UNREVIEWED;
  return [
    (gradeOf(report)?.grade !== "proven" || merge?.recheck?.pass?.grade === "judged") &&
      "Its pass is `judged`, not `proven`.",
    found("protected_path") && "It touches a protected path.",
    (found("dependency_change") || changesDependencies) &&
      "It changes a manifest, a lockfile or vendored code, so it may add a dependency.",
    (files > most.files || added + removed > most.lines) &&
      `It changes more than ${counted(most.files, "file")} or ${counted(most.lines, "line")}.`,
    !byTeam && "The issue's author is not known to be someone who may direct the bot.",
    [...replies, ...(task?.remarks ?? [])].some(({ includedBy }) => includedBy) &&
      "An outsider's comment is part of its task.",
    (pushedTo || delivery?.pushedTo === true) && PUSHED_TO,
    suspended &&
      "Unreviewed merging is suspended in this repository, because an earlier merge went wrong. Any `/countersign merge` ends the suspension.",
  ].filter((hold) => hold !== false);
}
