import { addAbortListener } from "node:events";
import { blankAddedSecrets, secretDetector } from "../audit/reader.js";
import { OverLimitError } from "../common/threads.js";
import type { Checkpoint } from "../dispatch/audit-report.js";
import { commitMessage } from "../messages/change.js";
import { commitOnHeads } from "../workspace/commits.js";
import type { Heads, Mirror } from "../workspace/mirror.js";
import { SnapshotError, type Snapshots } from "../workspace/snapshot.js";
import { type StageContext, StageError } from "./stage.js";
import { isWorkflowRefusal, withoutWorkflows, workflowError } from "./workflows.js";

/** How long saving may go on after the run was stopped. */
const GRACE_MS = 10_000;

export interface Saved {
  checkpoint: Checkpoint;
  changed: boolean;
  /** The secrets that were blanked out, which must stay out of the report too. */
  secrets: string[];
}

interface Work {
  mirror: Mirror;
  heads: Heads;
  snapshots: Snapshots;
  knownSecrets: string[];
}

/** Checkpoints the checkout's files, even if the run has just been stopped. No secret leaves the machine. */
export async function saveWork(
  { heads, snapshots, knownSecrets, ...work }: Work,
  context: StageContext,
): Promise<Saved> {
  const { dispatch, run, signal } = context;
  const mirror = work.mirror.until(withGrace(signal));
  const published = heads.published ?? heads.base;
  const since = [...new Set([heads.base, published])];
  const { tree, values } = await blankAddedSecrets(
    mirror,
    since,
    await take(snapshots, mirror, knownSecrets),
    knownSecrets,
  ).catch(refuseUnscanned);
  const push = async (files: string): Promise<Checkpoint> =>
    mirror.checkpoint(
      dispatch.id,
      run.id,
      await commitOnHeads(mirror, files, heads, commitMessage(dispatch)),
    );

  try {
    const checkpoint = await push(tree);
    return { checkpoint, changed: !since.includes(checkpoint.commit), secrets: values };
  } catch (error) {
    if (!isWorkflowRefusal(error)) throw error;
    throw await workflowError(
      mirror,
      heads.base,
      tree,
      await push(await withoutWorkflows(mirror, heads.base, tree)),
    );
  }
}

function refuseUnscanned(error: unknown): never {
  if (!(error instanceof OverLimitError)) throw error;
  const detail = `The scan of the worker's files for secrets ${error.message}, so they were not pushed. Leave large or generated files out.`;
  throw new StageError({ fault: "worker_failed", detail, output: "" });
}

function withGrace(signal: AbortSignal): AbortSignal {
  const later = new AbortController();
  addAbortListener(signal, () => setTimeout(() => later.abort(signal.reason), GRACE_MS).unref());
  return later.signal;
}

async function take(snapshots: Snapshots, mirror: Mirror, knownSecrets: string[]): Promise<string> {
  try {
    return await snapshots.take(mirror, secretDetector(knownSecrets, mirror.signal)).catch(refuseUnscanned);
  } catch (error) {
    if (!(error instanceof SnapshotError)) throw error;
    const detail = "The worker left files that could not be committed.";
    throw new StageError({ fault: "worker_failed", detail, output: error.message });
  }
}
