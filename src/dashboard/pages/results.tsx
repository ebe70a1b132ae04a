import type { JSX } from "preact";
import type { State } from "../../dispatch/model/states.js";
import type { Results } from "../../http/dashboard/replies.js";
import { Age, Badge, Empty, NavLink, Pending, Problem } from "../components.js";
import { inWords } from "../format.js";
import { useData } from "../hooks/data.js";
import type { Live } from "../hooks/live.js";
import { dispatchLink, queryOf, useTitle } from "../hooks/route.js";
import { noteOn } from "./board.js";

/** Not taken from `stateSchema`, which would put zod in the bundle. */
const STATES: State[] = [
  "dispatched",
  "working",
  "auditing",
  "rework",
  "waiting",
  "done",
  "stuck",
  "cancelled",
];

export function ResultsPage({ query, live }: { query: URLSearchParams; live: Live }): JSX.Element {
  const text = query.get("q") ?? "";
  const state = query.get("state");
  // The cursors of the pages that lead to this one, and its own. They are in the URL, so that Back works.
  const cursors = query.get("pages")?.split(".") ?? [];
  const path = `search${queryOf({ q: text, state, cursor: cursors.at(-1) })}`;
  const { data, problem } = useData<Results>(path, live.changes, 2000);
  const title = text ? `Results for “${text}”` : "Dispatches";
  const next = data?.next;
  useTitle(title);

  function turnTo(page: string[]): void {
    location.assign(`#/dispatches${queryOf({ q: text, state, pages: page.join(".") })}`);
    scrollTo(0, 0);
  }

  return (
    <section>
      <h1>{title}</h1>
      <nav class="chips" aria-label="State">
        {[null, ...STATES].map((one) => (
          <NavLink key={one} to={`#/dispatches${queryOf({ q: text, state: one })}`} current={one === state}>
            {inWords(one ?? "all")}
          </NavLink>
        ))}
      </nav>
      {data ? <Problem>{problem}</Problem> : <Pending problem={problem} />}
      {data?.items.length === 0 && <Empty>No {cursors.length > 0 && "older "}dispatch matches.</Empty>}
      <ul class="rows">
        {data?.items.map((card) => (
          <li key={card.id}>
            <a href={dispatchLink(card.id)}>
              <Badge of={card.state} />
              <span class="muted clip">{card.issue}</span>
              <strong class="clip">{card.title}</strong>
              <span class="muted clip note">{noteOn(card)}</span>
              <Age of={card.updatedAt} />
            </a>
          </li>
        ))}
      </ul>
      <div class="buttons">
        {cursors.length > 0 && <button onClick={() => turnTo(cursors.slice(0, -1))}>Newer</button>}
        {next && <button onClick={() => turnTo([...new Set([...cursors, next])])}>Older</button>}
      </div>
    </section>
  );
}
