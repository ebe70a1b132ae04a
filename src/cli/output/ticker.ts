import { shorten } from "../../common/text.js";
import { describeRunning, QUICK_MS, type Running, type Track, trackAll } from "../../common/track.js";
import type { Dispatch, Stage } from "../../dispatch/model/dispatch.js";
import { waitOf } from "../../dispatch/waits.js";
import type { OutputStream, Terminal } from "../terminal.js";
import { printable } from "./format.js";

const TICK_MS = 250;
const PLAIN_LINE_EVERY_MS = 30_000;
const ERASE_LINE = "\r\u001b[K";

const STAGE_LABELS: Record<Stage, string> = {
  read: "reading the task",
  step: "the work",
  audit: "the audit",
  recheck: "the audit",
  deliver: "the delivery",
  publish: "the delivery",
  merge: "the merge",
  split: "filing the sub-issues",
  watch: "waiting for the base to move",
};

/** Says on stderr what is running: in one line that ticks on a terminal, and in plain lines on a pipe. */
export interface Ticker {
  track: Track;
  /** Like `track`, for a whole job. Its label is shown only while none of its parts is. */
  trackOverall: Track;
  /** Shows what a dispatch is running, until the next call for it. `prefix` tells several dispatches apart. */
  showDispatch(dispatch: Dispatch, prefix?: string): void;
  hideDispatch(id: string): void;
}

export interface TickingTerminal extends Terminal {
  ticker: Ticker;
}

interface Source {
  parts: Running[];
  overall: Running[];
  runId?: string;
}

/** `use` gets a terminal whose streams erase the ticking line before they write. */
export async function withTicker<T>(
  terminal: Terminal,
  use: (terminal: TickingTerminal) => Promise<T>,
): Promise<T> {
  const { stdout, stderr, environment } = terminal;
  const own: Source = { parts: [], overall: [] };
  const sources = new Map([["", own]]);
  let drawn = "";
  let printed = { labels: new Set<string>(), at: Date.now() };

  function draw(line: string): void {
    if (line !== drawn) stderr.write(`${ERASE_LINE}${line}`);
    drawn = line;
  }

  function tick(): void {
    const now = Date.now();
    const all = [...sources.values()];
    const running = all
      .flatMap(({ parts, overall }) => (parts.length > 0 ? parts : overall))
      .filter(({ since }) => now - since >= QUICK_MS);
    const line = running.length > 0 ? progressLine(running) : "";
    if (stderr.isTTY && environment.TERM !== "dumb") return draw(fitted(line, (stderr.columns || 80) - 1));
    const labels = all.flatMap(({ parts }) => parts.map(({ label, since }) => `${since} ${label}`));
    const isNew = labels.some((label) => !printed.labels.has(label));
    if (!line || !(isNew || now - printed.at >= PLAIN_LINE_EVERY_MS)) return;
    stderr.write(`${line}\n`);
    printed = { labels: new Set(labels), at: now };
  }

  const ticker: Ticker = {
    track: trackAll((parts) => (own.parts = parts)),
    trackOverall: trackAll((overall) => (own.overall = overall)),
    showDispatch(dispatch, prefix = "") {
      const { id, run } = dispatch;
      if (!run) return ticker.hideDispatch(id);
      const before = sources.get(id);
      const since = (before?.runId === run.id && before.overall[0]?.since) || Date.now();
      const label = `${waitOf(dispatch) && run.stage !== "watch" ? "waiting to start " : ""}${STAGE_LABELS[run.stage]}`;
      const named = (one: Running): Running => ({ ...one, label: prefix + one.label });
      sources.set(id, {
        parts: (run.running ?? []).map(named),
        overall: [named({ label, since })],
        runId: run.id,
      });
    },
    hideDispatch: (id) => void sources.delete(id),
  };
  const erasing = (stream: OutputStream): OutputStream => ({
    isTTY: stream.isTTY,
    get columns() {
      return stream.columns;
    },
    write(text) {
      draw("");
      return stream.write(text);
    },
  });

  const timer = setInterval(tick, TICK_MS).unref();
  try {
    return await use({ ...terminal, stdout: erasing(stdout), stderr: erasing(stderr), ticker });
  } finally {
    clearInterval(timer);
    draw("");
  }
}

/** A line that wraps could not be erased. The cut keeps the last duration, so that the line still ticks. */
function fitted(line: string, width: number): string {
  if (line.length <= width) return line;
  const duration = line.slice(line.lastIndexOf(" ("));
  return (shorten(line, width - duration.length) + duration).slice(0, width);
}

export function progressLine(running: Running[]): string {
  return `In progress: ${printable(describeRunning(running, Date.now())).replace(/\s+/g, " ")}`;
}
