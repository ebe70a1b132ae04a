import type { JSX } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { problemOf, signOut } from "./api.js";
import { Empty, NavLink, Problem } from "./components.js";
import { DispatchPage } from "./dispatch/page.js";
import { useListener } from "./hooks/listener.js";
import { type Live, useLive, useTicks } from "./hooks/live.js";
import { type HashRoute, queryOf, useRoute } from "./hooks/route.js";
import { BoardPage } from "./pages/board.js";
import { ResultsPage } from "./pages/results.js";
import { StatsPage } from "./pages/stats.js";
import { SystemPage } from "./pages/system.js";
import { applyTheme, nextTheme, storedTheme } from "./theme.js";

export function Shell(): JSX.Element {
  const route = useRoute();
  const [section, id] = route.path;
  const live = useLive(section === "dispatches" ? id : undefined);
  const [problem, setProblem] = useState<string | null>(null);
  const main = useRef<HTMLElement>(null);
  // Keeps every "5m ago" true.
  useTicks(30_000);

  useEffect(() => {
    scrollTo(0, 0);
    if (!(document.activeElement instanceof HTMLInputElement)) main.current?.focus({ preventScroll: true });
  }, [section, id]);

  return (
    <>
      <header class="top">
        <a class="brand" href="#/">
          <img src="icon.svg" alt="" width={24} height={24} /> Countersign
        </a>
        <nav aria-label="Sections">
          <NavLink to="#/" current={section === undefined}>
            Board
          </NavLink>
          <NavLink to="#/stats" current={section === "stats"}>
            Stats
          </NavLink>
          <NavLink to="#/system" current={section === "system"}>
            System
          </NavLink>
        </nav>
        <SearchBox route={route} />
        <div class="tools">
          <span class="dot" role="status" data-tone={live.connected ? "done" : "waiting"}>
            {live.connected ? "Live" : "Reconnecting"}
          </span>
          <ThemeButton />
          <button class="quiet" onClick={() => void signOut().catch((error) => setProblem(problemOf(error)))}>
            Sign out
          </button>
        </div>
      </header>
      <main ref={main} tabIndex={-1}>
        <Problem>{problem}</Problem>
        <Page route={route} live={live} />
      </main>
    </>
  );
}

function Page({ route: { path, query }, live }: { route: HashRoute; live: Live }): JSX.Element {
  const [section, id, tab] = path;
  if (section === undefined) return <BoardPage live={live} shown={Number(query.get("shown"))} />;
  if (section === "stats") return <StatsPage live={live} since={query.get("since") ?? "30d"} />;
  if (section === "system") return <SystemPage live={live} />;
  if (section !== "dispatches") return <Empty>There is no such page.</Empty>;
  if (id !== undefined)
    return <DispatchPage key={id} id={id} tab={tab} audit={query.get("audit")} live={live} />;
  return <ResultsPage query={query} live={live} />;
}

function SearchBox({ route: { path, query } }: { route: HashRoute }): JSX.Element {
  const input = useRef<HTMLInputElement>(null);
  const searching = path.join("/") === "dispatches";
  const searched = (searching && query.get("q")) || "";

  // The URL lags behind the typing, and must not overwrite what was typed since.
  useEffect(() => {
    if (input.current && (!searching || input.current !== document.activeElement))
      input.current.value = searched;
  }, [searched, searching]);

  useListener("keydown", (event) => {
    const typing = event.target instanceof Element && event.target.matches("input, textarea, select");
    if (!(event instanceof KeyboardEvent) || event.key !== "/" || typing) return;
    event.preventDefault();
    input.current?.select();
  });

  function search(q: string): void {
    const link = `#/dispatches${queryOf({ q, state: query.get("state") })}`;
    if (searching) location.replace(link);
    else location.assign(link);
  }

  function goToResults(event: Event): void {
    event.preventDefault();
    search(input.current?.value ?? "");
    document.querySelector<HTMLElement>(".rows a")?.focus();
  }

  return (
    <form role="search" onSubmit={goToResults}>
      <input
        ref={input}
        type="search"
        aria-label="Search"
        aria-keyshortcuts="/"
        placeholder="Search"
        maxLength={200}
        onInput={({ currentTarget }) => search(currentTarget.value)}
      />
      <kbd aria-hidden="true">/</kbd>
    </form>
  );
}

function ThemeButton(): JSX.Element {
  const [theme, setTheme] = useState(storedTheme);
  useEffect(() => applyTheme(theme), [theme]);
  const label = `Theme: ${theme}`;
  const fill = theme === "dark" ? undefined : "none";
  return (
    <button class="quiet" aria-label={label} title={label} onClick={() => setTheme(nextTheme)}>
      <svg viewBox="0 0 16 16" width={16} height={16} fill="currentColor" aria-hidden="true">
        <circle cx={8} cy={8} r={6.5} fill={fill} stroke="currentColor" stroke-width={1.5} />
        {theme === "auto" && <path d="M8 1.5a6.5 6.5 0 0 1 0 13z" />}
      </svg>
    </button>
  );
}
