import type { JSX } from "preact";
import type { Board, Card } from "../../http/dashboard/replies.js";
import { Age, Badge, InProgress, Pending, Problem, Text } from "../components.js";
import { formatCount, formatUsd, inWords, plural } from "../format.js";
import { useData } from "../hooks/data.js";
import type { Live } from "../hooks/live.js";
import { dispatchLink, useTitle } from "../hooks/route.js";
import { MergeQueues, Suspensions } from "./merging.js";

const FEW = 6;
const MOST = 200;

export function BoardPage({ live, shown }: { live: Live; shown: number }): JSX.Element {
  const limit = Number.isInteger(shown) ? Math.min(Math.max(shown, FEW), MOST) : FEW;
  const { data, problem } = useData<Board>(`board?limit=${limit}`, live.changes, 1000);
  useTitle(data?.needsPerson.count ? `(${formatCount(data.needsPerson.count)}) Board` : "Board");
  if (!data) return <Pending problem={problem} />;
  const { needsPerson, columns, withFailedWrites, mergeQueues, suspensions } = data;
  const total = columns.reduce((sum, { count }) => sum + count, 0);
  const hidden = needsPerson.count - needsPerson.items.length;

  return (
    <>
      <Problem>{problem}</Problem>
      <section aria-label="Needs a person">
        <header class="heading">
          <h1>Needs a person</h1>
          {needsPerson.count > 0 && <Badge of="waiting">{formatCount(needsPerson.count)}</Badge>}
          {hidden > 0 && limit < MOST && (
            <button class="quiet end" onClick={() => location.replace(`#/?shown=${limit + 24}`)}>
              Show more
            </button>
          )}
        </header>
        {withFailedWrites > 0 && (
          <p class="callout" data-tone="failed">
            <a href="#/system">Writes have failed</a> for {plural(withFailedWrites, "dispatch")}.
          </p>
        )}
        <Suspensions suspensions={suspensions} />
        {needsPerson.count + withFailedWrites + suspensions.length === 0 && (
          <NobodyNeeded columns={columns} />
        )}
        <div class="needs">
          {needsPerson.items.map((card) => (
            <NeedCard key={card.id} card={card} />
          ))}
        </div>
      </section>
      <MergeQueues mergeQueues={mergeQueues} />
      <section aria-label="Board">
        <header class="heading">
          <h2>Board</h2>
          <a class="end" href="#/dispatches">
            {plural(total, "dispatch")}
          </a>
        </header>
        <div class="board">
          {columns.map((column) => (
            <Column key={column.state} {...column} />
          ))}
        </div>
      </section>
    </>
  );
}

function NobodyNeeded({ columns }: Pick<Board, "columns">): JSX.Element {
  const halted = columns.filter(
    ({ state, count }) => (state === "waiting" || state === "stuck") && count > 0,
  );
  if (halted.length > 0) {
    const counts = halted.map(({ state, count }) => `${formatCount(count)} ${state}`).join(" and ");
    return (
      <p class="callout" data-tone="cancelled">
        Nothing new needs a person, but not all work is moving: {counts}.
      </p>
    );
  }
  return (
    <p class="callout" data-tone="done">
      {columns.some(({ count }) => count > 0)
        ? "Nothing is waiting for anyone."
        : "No dispatches yet. Assign an issue to the bot, and it appears here."}
    </p>
  );
}

function NeedCard({ card }: { card: Card }): JSX.Element {
  return (
    <a class="card need" href={dispatchLink(card.id)} data-tone={card.state}>
      <span class="line">
        <Badge of={card.state}>{inWords(card.reason ?? card.state)}</Badge>
        <span class="clip">{card.issue}</span>
        <Age of={card.updatedAt} />
      </span>
      <strong>{card.title}</strong>
      {card.detail && <Text>{card.detail}</Text>}
    </a>
  );
}

function Column({ state, count, items }: Board["columns"][number]): JSX.Element {
  return (
    <section class="column" aria-label={inWords(state)}>
      <h3>
        <a class="dot" data-tone={state} href={`#/dispatches?state=${state}`}>
          {inWords(state)} <span class="muted">{formatCount(count)}</span>
        </a>
        {count > items.length && (
          <a class="end" href={`#/dispatches?state=${state}`} aria-label={`All ${state}`}>
            All
          </a>
        )}
      </h3>
      {items.map((card) => (
        <a key={card.id} class="card" href={dispatchLink(card.id)}>
          <strong>{card.title}</strong>
          <span class="line">
            <span class="clip">{[card.issue, noteOn(card)].filter(Boolean).join(" · ")}</span>
            <Age of={card.updatedAt} />
          </span>
          {card.running.length > 0 && <InProgress running={card.running} />}
        </a>
      ))}
    </section>
  );
}

/** A card's most useful fact after its state: the reason, the attempt, or the grade and the cost. */
export function noteOn({ reason, state, grade, attempt, maxAttempts, usd }: Card): string {
  if (reason) return inWords(reason);
  if (state !== "done" && attempt > 1) return `Attempt ${attempt} of ${maxAttempts}`;
  return [grade && inWords(grade), usd && formatUsd(usd)].filter(Boolean).join(" · ");
}
