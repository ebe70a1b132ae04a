import type { Redis } from "ioredis";
import type { Logger } from "pino";
import { messageOf } from "../../common/errors.js";
import { pause } from "../../common/pause.js";
import { settlesWithin } from "../../common/settles-within.js";
import { shorten, stripAnsi } from "../../common/text.js";
import type { AgentEvent } from "../../dispatch/model/agent-run.js";
import { Backlog } from "./backlog.js";
import { appendEntries, type RunHeading, type StoredEntry, type TranscriptEvent } from "./stream.js";

const LONGEST_TEXT = 4000;
const LONGEST_NAME = 200;
const WRITE_INTERVAL_MS = 250;
const CLOSE_WITHIN_MS = 2000;

export interface Transcript {
  /** Never throws or waits. */
  record(this: void, event: AgentEvent): void;
  /** `ending` says how the run ended. Waits for Redis only briefly, and never throws. */
  close(this: void, ending: string): Promise<void>;
}

interface Deps {
  redact: (text: string) => string;
  log: Logger;
  /** How long the transcript outlives its last entry. */
  keptMs?: number;
}

/** One run's part of a dispatch's transcript. Only events that will be stored are redacted, so a flood is cheap. */
export function openTranscript(
  redis: Redis,
  dispatchId: string,
  heading: RunHeading,
  deps: Deps,
): Transcript {
  const { run, role, agent, attempt } = heading;
  const openedAt = Date.now();
  const backlog = new Backlog();
  const closing = new AbortController();
  let writing: Promise<void> | null = null;
  let started = false;
  let warned = false;

  function add(event: TranscriptEvent): void {
    if (closing.signal.aborted) return;
    backlog.add(event);
    writing ??= writeAll();
  }

  async function writeAll(): Promise<void> {
    while (!started || !backlog.isEmpty) {
      const isLastTry = closing.signal.aborted;
      await writeBacklog().catch(warn);
      if (isLastTry) break;
      await pause(WRITE_INTERVAL_MS, closing.signal);
    }
    writing = null;
  }

  async function writeBacklog(): Promise<void> {
    // Batches sent to a Redis that has stopped answering would pile up in the client.
    await redis.ping();
    // A flood must not push out the start, which shows where one run ends and the next begins.
    if (!started)
      await appendEntries(redis, dispatchId, 0, [entryOf(openedAt, { type: "start" })], deps.keptMs);
    started = true;
    if (backlog.isEmpty) return;
    const { omitted, kept } = backlog.take();
    try {
      const entries = kept.map(({ at, event }) => entryOf(at, event));
      await appendEntries(redis, dispatchId, omitted, entries, deps.keptMs);
    } catch (error) {
      backlog.countAsOmitted(omitted + kept.length);
      throw error;
    }
  }

  function entryOf(at: number, event: TranscriptEvent): StoredEntry {
    return { at: new Date(at).toISOString(), run, role, agent, attempt, ...storable(event, deps) };
  }

  function warn(error: unknown): void {
    if (!warned) deps.log.warn({ run, cause: messageOf(error) }, "part of a transcript may be missing");
    warned = true;
  }

  writing = writeAll();
  return {
    record: add,
    async close(ending) {
      add({ type: "end", ending });
      closing.abort();
      if (writing && !(await settlesWithin(writing, CLOSE_WITHIN_MS))) warn("Redis did not answer in time");
    },
  };
}

function storable(event: TranscriptEvent, { redact }: Deps): TranscriptEvent {
  // Strip colour codes first: one inside a secret would hide the secret from the redactor.
  const clean = (text: string, most = LONGEST_TEXT): string => shorten(redact(stripAnsi(text)), most);
  switch (event.type) {
    case "session":
      return { ...event, id: clean(event.id, LONGEST_NAME) };
    case "text":
    case "tool-result":
      return { ...event, text: clean(event.text) };
    case "tool":
      return { ...event, name: clean(event.name, LONGEST_NAME), input: clean(event.input) };
    case "end":
      return { ...event, ending: clean(event.ending) };
    default:
      return event;
  }
}
