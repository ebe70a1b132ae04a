import { randomUUID } from "node:crypto";
import { briefOf } from "../../agents/prompt/brief.js";
import { admitRoles, type Admitted } from "../../agents/supervision/admission.js";
import { type Candidate, examinerCandidates } from "../../agents/supervision/candidates.js";
import { superviseAgents } from "../../agents/supervision/supervise.js";
import { pause } from "../../common/pause.js";
import { untracked } from "../../common/track.js";
import { repoNamed } from "../../config/repo-names.js";
import type { Config } from "../../config/schema/settings.js";
import { assignmentOf, type Dispatch } from "../../dispatch/model/dispatch.js";
import type { Exam } from "../../dispatch/model/evidence.js";
import { examTaskOf, examVersionOf } from "../../dispatch/model/exam-task.js";
import { accessFor } from "../../sandbox/network/access.js";
import type { StageDeps } from "../../stages/deps.js";
import { type ExamOutcome, noExam, writeExam } from "../../stages/exam/write.js";
import { fetchAttachments } from "../../stages/prompt/attachments.js";
import { releaseSlots, type SlotLimit } from "../../store/capacity/slots.js";
import { loadExam, storeExam } from "../../store/exams.js";
import { describeFullRedis } from "../../store/health.js";
import { takeRunLease } from "../runs/lease.js";
import type { Services } from "../services.js";

export interface ExamDeps {
  services: Services;
  stageDeps: StageDeps;
}

export interface ExamRequest {
  dispatch: Dispatch;
  base(this: void): Promise<string>;
  /** The slots of the audit that is asking, which the examiner shares. */
  held: SlotLimit[];
  signal: AbortSignal;
}

/** Empty if the dispatch's repo has no exam. */
export function examinersOf(config: Config, { target }: Dispatch): Candidate[] {
  return examinerCandidates(config, config.repos[repoNamed(config.repos, target?.repo ?? "") ?? ""]);
}

/** What an exam's lease is taken under, in place of a run's id. */
export function examRunId(dispatch: Dispatch): string {
  return `exam-${examVersionOf(dispatch)}`;
}

/**
 * Gives the stored exam, or writes it under a lease. `leased` means that someone else is writing it, and `busy` that
 * the examiner has no free slot. A problem that may pass, such as an outage, is not stored, so the next caller tries again.
 */
export async function tryExam(deps: ExamDeps, request: ExamRequest): Promise<Exam | "leased" | "busy"> {
  const { services } = deps;
  const { dispatch } = request;
  const load = (): Promise<Exam | null> => loadExam(services.redis, dispatch.id, examVersionOf(dispatch));
  const stored = await load();
  if (stored) return stored;
  const holder = randomUUID();
  const lease = await takeRunLease(services, { dispatchId: dispatch.id, runId: examRunId(dispatch), holder });
  if (!lease) return "leased";
  try {
    return (await load()) ?? (await askInTurn(deps, request, holder));
  } finally {
    await lease.release();
  }
}

async function askInTurn(deps: ExamDeps, request: ExamRequest, holder: string): Promise<Exam | "busy"> {
  const { services } = deps;
  let left = examinersOf(services.config, request.dispatch);
  for (;;) {
    const admission = await admitRoles(services, request.dispatch, [left], { holder, held: request.held });
    if (admission.type === "busy") return "busy";
    if (admission.type === "run-held") {
      const why = admission.reason.startsWith("agent_") ? "it is out of service" : "the budget is spent";
      return noExam(left[0]?.agent ?? "", `The examiner did not run, since ${why}.`);
    }
    const { exam, obstacle } = await ask(deps, request, admission, holder).finally(() =>
      releaseSlots(services.redis, admission.slots, holder),
    );
    left = left.filter(({ agent }) => agent !== exam.examiner);
    if (obstacle !== "outage" || left.length === 0) return exam;
  }
}

async function ask(
  { services, stageDeps }: ExamDeps,
  { dispatch, base, signal }: ExamRequest,
  admitted: Admitted,
  holder: string,
): Promise<ExamOutcome> {
  const { config, redis } = services;
  const { target } = assignmentOf(dispatch);
  const run = { id: examRunId(dispatch), stage: "exam", insist: false, handovers: 0 } as const;
  const log = services.log.child({ issue: dispatch.issue.identifier, stage: run.stage });
  // The examiner's activity would show its tests on the issue, so it goes only to the transcript.
  const unreported = { tell: () => Promise.resolve(), track: untracked };
  const supervision = superviseAgents({ ...stageDeps, redis }, admitted, {
    dispatch,
    run,
    holder,
    log,
    ...unreported,
  });

  async function keep(exam: Exam): Promise<void> {
    try {
      await storeExam(redis, dispatch.id, examVersionOf(dispatch), exam);
    } catch (error) {
      if (!describeFullRedis(error) || signal.aborted) throw error;
      await pause(config.limits.lease / 15, signal);
      return keep(exam);
    }
  }

  try {
    const [agent] = supervision.agents;
    if (!agent) throw new Error("No examiner was admitted.");
    const { mirror, settings } = await stageDeps.openRepo(target.repo, signal, dispatch.pullAudit?.fromFork);
    const brief = await briefOf({ ...dispatch, task: examTaskOf(dispatch) }, settings);
    const job = {
      agent,
      mirror,
      settings,
      brief,
      keep,
      log,
      base: await base(),
      network: accessFor(config, settings),
    };
    return await stageDeps.withScratch(`${dispatch.id}.exam`, (directory) =>
      writeExam(stageDeps, {
        ...job,
        directory,
        fetchAttachments: (folder) => fetchAttachments(stageDeps, { dispatch, signal, log }, brief, folder),
      }),
    );
  } finally {
    supervision.end();
  }
}
