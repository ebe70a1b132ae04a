import type { Logger } from "pino";
import { describeRunning, type Running, type Track, trackAll, trackSlow } from "../../common/track.js";
import { formatDuration } from "../../common/units.js";
import type { Dispatch, Run } from "../../dispatch/model/dispatch.js";
import type { Progress } from "../../dispatch/model/events.js";
import { appendEntries, PROGRESS_AUTHOR } from "../../store/transcripts/stream.js";
import type { Services } from "../services.js";
import { reportProgress } from "./progress.js";

/** While the same work goes on, its time in the status is updated once in this many intervals. */
const INTERVALS_PER_REPEAT = 4;

export interface RunTracking {
  /** Shows the work on the dispatch, and notes its start and end in the transcript. */
  track: Track;
  /** Leaves out the notes, since an agent writes its own. */
  trackAgent: Track;
  tell(this: void, progress: Progress): Promise<void>;
  end(): void;
}

/** Keeps `Run.running` current, and shows it on the issue at intervals. The run never waits for any of this. */
export function startTracking(services: Services, dispatch: Dispatch, run: Run, log: Logger): RunTracking {
  const { config, redis, redact } = services;
  let running: Running[] = [];
  let shown = { labels: "", intervalsAgo: 0 };
  let isQueued = false;
  let sent = Promise.resolve();

  const labels = (): string => running.map(({ label }) => label).join();

  function tell(progress: Progress): Promise<void> {
    // An agent's activity updates the whole status, so no second update is needed.
    if (progress.type === "run-progressed") shown = { labels: labels(), intervalsAgo: 0 };
    return reportProgress(services, dispatch, run.id, progress);
  }

  const trackAgent = trackAll((all) => {
    running = all.map(({ label, since }) => ({ label: redact(label), since }));
    if (isQueued) return;
    isQueued = true;
    sent = sent.then(() => {
      isQueued = false;
      return tell({ type: "run-tracked", running });
    });
  });

  function note(text: string, at: number): void {
    const heading = { ...PROGRESS_AUTHOR, run: run.id, attempt: dispatch.attempt };
    const entry = { ...heading, at: new Date(at).toISOString(), type: "text", text: redact(text) } as const;
    appendEntries(redis, dispatch.id, 0, [entry], config.retention.transcripts).catch((error: unknown) =>
      log.warn({ err: error }, "progress was not added to the transcript"),
    );
  }

  const trackInTranscript = trackSlow(({ label, since }) => {
    note(`Started: ${label}`, since);
    return () => note(`Ended after ${formatDuration(Date.now() - since)}: ${label}`, Date.now());
  });

  function showOnIssue(): void {
    shown.intervalsAgo += 1;
    if (shown.intervalsAgo < (labels() === shown.labels ? INTERVALS_PER_REPEAT : 1)) return;
    if (running.length === 0 && shown.labels === "") return;
    shown = { labels: labels(), intervalsAgo: 0 };
    sent = sent.then(() => {
      const text = running.length > 0 ? `In progress: ${describeRunning(running, Date.now())}` : "";
      return tell({ type: "run-tracked", running, activity: { tool: null, text } });
    });
  }

  // A recheck and a merge report only on the pull request.
  const timer =
    run.stage === "recheck" || run.stage === "merge"
      ? undefined
      : setInterval(showOnIssue, config.limits.progress).unref();
  return {
    track: (label, work) => trackInTranscript(label, () => trackAgent(label, work)),
    trackAgent,
    tell,
    end: () => clearInterval(timer),
  };
}
