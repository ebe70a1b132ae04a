import { once } from "node:events";
import type { Redis } from "ioredis";
import { withInterruption } from "../../common/interruption.js";
import { hasEnded } from "../../dispatch/model/states.js";
import { loadDispatch } from "../../store/dispatches/queries.js";
import { readTranscript, type TranscriptEntry } from "../../store/transcripts/stream.js";
import { formatEntry, inertJson } from "../output/format-transcript.js";
import { markdownFor } from "../output/markdown.js";
import { progressLine, type Ticker, type TickingTerminal } from "../output/ticker.js";
import { type CommonOptions, withStore } from "../terminal.js";
import { dispatchFor } from "./dispatches.js";

const PAGE = 1000;
/** How long a read waits for entries, and so how long a cancelled run has to write its last ones. */
const WAIT_MS = 500;

export interface LogsOptions extends CommonOptions {
  follow?: boolean;
}

export function logs(terminal: TickingTerminal, options: LogsOptions, issue: string): Promise<void> {
  const markdown = markdownFor(terminal, terminal.stdout);
  const printLine = (text: string): void => void terminal.stdout.write(`${text}\n`);
  const printEntry = (entry: TranscriptEntry): void =>
    printLine(options.json ? inertJson(entry) : formatEntry(entry, markdown));

  return withStore(terminal, options, async (services) => {
    const { id, run } = await dispatchFor(services, issue);
    if (options.follow) {
      // Ctrl-C must work even while a read waits for a Redis that is down.
      await withInterruption((signal) =>
        Promise.race([
          follow(services.redis, id, printEntry, terminal.ticker, signal),
          once(signal, "abort"),
        ]),
      );
      return;
    }
    // The transcript's size is capped, so one read can take a consistent snapshot of it.
    const { items } = await readTranscript(services.redis, id, { limit: Number.MAX_SAFE_INTEGER });
    if (options.json) printLine(inertJson({ items }));
    else if (items.length === 0) printLine("No transcript: no agent has run yet, or it has expired.");
    else items.forEach(printEntry);
    if (run?.running?.length) terminal.stderr.write(`${progressLine(run.running)}\n`);
  });
}

async function follow(
  redis: Redis,
  id: string,
  onEntry: (entry: TranscriptEntry) => void,
  ticker: Ticker,
  signal: AbortSignal,
): Promise<void> {
  let cursor = "0";
  while (!signal.aborted) {
    // The state is read first, so that nothing written before the ending is missed.
    const { dispatch } = await loadDispatch(redis, id);
    if (dispatch) ticker.showDispatch(dispatch);
    const page = await readTranscript(redis, id, { cursor, limit: PAGE, waitMs: WAIT_MS });
    if (page.items.length === 0 && (!dispatch || hasEnded(dispatch.state))) return;
    page.items.forEach(onEntry);
    cursor = page.next;
  }
}
