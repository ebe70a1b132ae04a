import { posix } from "node:path";
import picomatch from "picomatch";
import { blankAddedSecrets, secretDetector } from "../../audit/threads/reader.js";
import { mapStrings } from "../../common/map-strings.js";
import { OverLimitError } from "../../common/threads.js";
import type { RepoConfig } from "../../config/schema/settings.js";
import type { Checkpoint, LeftOut } from "../../dispatch/model/audit-report.js";
import type { Dispatch } from "../../dispatch/model/dispatch.js";
import { StageError } from "../../dispatch/stage-error.js";
import {
  type Capture,
  CaptureError,
  type CaptureOptions,
  type Capturer,
} from "../../git/checkout/capture.js";
import { checkpointRef, type Heads, type Mirror } from "../../git/mirror/mirror.js";
import { commitOnHeads } from "../../git/objects/commits.js";
import { commitMessage } from "../../messages/change.js";
import { createRedactor } from "../../secrets/redact.js";
import { withGrace } from "../grace.js";
import { reportOutage } from "../outage.js";
import type { StageContext } from "../stage.js";

const MOST_NAMED = 30;

export interface Saved {
  checkpoint: Checkpoint;
  /** The secrets that the work added, which must stay out of the report too. */
  secrets: string[];
}

interface Work {
  mirror: Mirror;
  heads: Heads;
  capturer: Capturer;
  checks: RepoConfig["checks"];
  knownSecrets: string[];
}

/** Checkpoints the checkout's files, even if the run has just been stopped. Nothing unscanned leaves the machine. */
export async function saveWork(
  { heads, capturer, checks, knownSecrets, ...work }: Work,
  context: StageContext,
): Promise<Saved> {
  const { dispatch, signal } = context;
  const mirror = work.mirror.withSignal(
    withGrace(signal),
    reportOutage(context, createRedactor(knownSecrets)),
  );
  const published = heads.published ?? heads.base;
  const since = [...new Set([heads.base, published])];
  const options = {
    into: mirror,
    holdsSecret: secretDetector(knownSecrets, mirror.signal),
    isReport: reportMatcher(checks),
  };
  const captured = await captureFiles(capturer, options);
  const { tree, values } = await blankAddedSecrets(mirror, since, captured.tree, knownSecrets).catch(
    failUnscanned,
  );
  const commit = await commitOnHeads(mirror, tree, heads, commitMessage(dispatch));
  const leftOut = mapStrings(
    allLeftOut(dispatch, captured.leftOut),
    createRedactor([...knownSecrets, ...values]),
  );
  return {
    checkpoint: { ...checkpointOf(context, heads, commit), ...(leftOut.length > 0 && { leftOut }) },
    secrets: values,
  };
}

function failUnscanned(error: unknown): never {
  if (!(error instanceof OverLimitError)) throw error;
  const detail = `The scan of the worker's files for secrets ${error.message}, so they were not pushed. Leave large or generated files out.`;
  throw new StageError({ fault: "worker_failed", detail, output: "" });
}

function reportMatcher(checks: RepoConfig["checks"]): (path: string) => boolean {
  const patterns = Object.values(checks).flatMap(({ cwd, junit = [] }) =>
    junit.map((pattern) => posix.join(cwd, pattern)),
  );
  const matches = picomatch(patterns, { dot: true });
  return (path) => matches(path);
}

/** Includes files omitted by earlier steps, until an audit has seen them. */
function allLeftOut({ checkpoint, audit }: Dispatch, latest: LeftOut[]): LeftOut[] {
  const earlier = checkpoint?.commit === audit?.commit ? [] : (checkpoint?.leftOut ?? []);
  const all = [...new Map([...earlier, ...latest].map((one) => [one.path, one])).values()];
  if (all.length <= MOST_NAMED) return all;
  const last = all[MOST_NAMED - 1] ?? { path: "", why: "" };
  return [
    ...all.slice(0, MOST_NAMED - 1),
    { ...last, why: `${last.why}; nor are ${all.length - MOST_NAMED} more files` },
  ];
}

/** The engine pushes the checkpoint before storing the outcome that names it. */
export function checkpointOf({ dispatch, run }: StageContext, heads: Heads, commit: string): Checkpoint {
  const empty = commit === heads.base || commit === heads.published;
  return { ref: checkpointRef(dispatch.id, run.id), commit, ...(empty && { empty }) };
}

async function captureFiles(capturer: Capturer, options: CaptureOptions): Promise<Capture> {
  try {
    return await capturer.capture(options).catch(failUnscanned);
  } catch (error) {
    if (!(error instanceof CaptureError)) throw error;
    const detail = "The worker left files that could not be committed.";
    throw new StageError({ fault: "worker_failed", detail, output: error.message });
  }
}
