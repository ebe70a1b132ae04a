import type { JSX } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { StoredEntry, TranscriptEntry, TranscriptPage } from "../../../store/transcripts/stream.js";
import { request } from "../../api.js";
import { Empty, Pending, Problem } from "../../components.js";
import { formatCount, formatUsd, plural } from "../../format.js";
import { useLoader } from "../../hooks/data.js";

const PAGE = 200;
const SHOWN_AT_FIRST = 1000;
/** A tab left open on a long run must not grow for ever. */
const MAX_LINES = 20_000;

export function TranscriptTab({ path, version }: { path: string; version: number }): JSX.Element {
  // A line is built once, so that a new one costs the same however many came before.
  const [lines, setLines] = useState<JSX.Element[] | null>(null);
  const [shown, setShown] = useState(SHOWN_AT_FIRST);
  const cursor = useRef("0");
  const box = useRef<HTMLDivElement>(null);
  const following = useRef(true);

  async function catchUp(signal: AbortSignal): Promise<void> {
    for (let more = true; more;) {
      const from = cursor.current;
      const { items, next } = await request<TranscriptPage>(`${path}/logs?limit=${PAGE}&cursor=${from}`, {
        signal,
      });
      const fresh = items.map((entry, index) => <Line key={`${from}+${index}`} entry={entry} />);
      cursor.current = next;
      setLines((old) => [...(old ?? []), ...fresh].slice(-MAX_LINES));
      more = items.length >= PAGE;
    }
  }

  const problem = useLoader(catchUp, path, version, 100);
  useLayoutEffect(() => {
    if (following.current) box.current?.scrollTo(0, box.current.scrollHeight);
  }, [lines]);

  if (!lines) return <Pending problem={problem} />;
  if (lines.length === 0)
    return <Empty>No agent has said anything yet, or the transcript has expired.</Empty>;
  return (
    <section>
      <Problem>{problem}</Problem>
      <div
        ref={box}
        class="transcript"
        role="log"
        aria-label="Transcript"
        tabIndex={0}
        onScroll={({ currentTarget: { scrollHeight, scrollTop, clientHeight } }) => {
          following.current = scrollHeight - scrollTop - clientHeight < 40;
        }}
      >
        {lines.length > shown && (
          <button onClick={() => setShown(shown + SHOWN_AT_FIRST)}>Show earlier lines</button>
        )}
        {lines.slice(-shown)}
      </div>
    </section>
  );
}

function Line({ entry }: { entry: TranscriptEntry }): JSX.Element {
  if (entry.type === "omitted") return <p class="omitted">{plural(entry.events, "event")} left out</p>;
  return (
    <p
      class={entry.type}
      data-tone={entry.type === "tool-result" && entry.failed ? "failed" : undefined}
      title={`${entry.role}/${entry.agent}`}
    >
      <time dateTime={entry.at}>{new Date(entry.at).toLocaleTimeString("en-GB")}</time>
      <span>
        {entry.type === "tool" && <b>{entry.name} </b>}
        {textOf(entry)}
      </span>
    </p>
  );
}

function textOf(entry: StoredEntry): string {
  switch (entry.type) {
    case "start":
      return `${entry.role}/${entry.agent} started attempt ${entry.attempt}`;
    case "end":
      return `${entry.role}/${entry.agent} ended: ${entry.ending}`;
    case "session":
      return `Session ${entry.id}`;
    case "tool":
      return entry.input;
    case "usage": {
      const { inputTokens, outputTokens, usd } = entry.usage;
      return `${formatCount(inputTokens)} tokens in, ${formatCount(outputTokens)} out${usd ? `, ${formatUsd(usd)}` : ""} so far`;
    }
    default:
      return entry.text;
  }
}
