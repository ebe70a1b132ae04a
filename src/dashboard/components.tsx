import type { ComponentChildren, JSX } from "preact";
import { describeRunning } from "../common/track.js";
import type { DispatchView } from "../operator/views.js";
import { formatAge, inWords, webAddress } from "./format.js";
import { useTicks } from "./hooks/live.js";

interface Parent {
  children?: ComponentChildren;
}

/** A state, a verdict or a status. The styles give each its colour. */
export function Badge({ of, children }: Parent & { of: string }): JSX.Element {
  return (
    <span class="badge" data-tone={of}>
      {children ?? inWords(of)}
    </span>
  );
}

export function Age({ of }: { of: string }): JSX.Element {
  return (
    <time dateTime={of} title={new Date(of).toLocaleString()}>
      {formatAge(of)}
    </time>
  );
}

/** What is running, with durations that tick. */
export function InProgress({ running }: Pick<DispatchView, "running">): JSX.Element {
  useTicks(1000);
  const parts = running.map(({ label, since }) => ({ label, since: Date.parse(since) }));
  return (
    <span class="in-progress" role="timer">
      In progress: {describeRunning(parts, Date.now())}
    </span>
  );
}

/** The only way that a stored address becomes a link. */
export function OutLink({ to, children }: Parent & { to: string | null }): JSX.Element {
  const href = webAddress(to);
  if (href === null) return <span>{children}</span>;
  return (
    <a href={href} target="_blank" rel="noopener noreferrer">
      {children}
    </a>
  );
}

/** Text as it was written, with only its `code` set apart. */
export function Text({ children }: { children: string }): JSX.Element {
  const parts = children.split(/(?<!`)`([^`\n]+)`(?!`)/);
  return (
    <span class="text">
      {parts.map((part, index) => (index % 2 ? <code key={index}>{part}</code> : part))}
    </span>
  );
}

export function Note({ children }: { children?: string | null }): JSX.Element | null {
  if (!children) return null;
  return (
    <span class="muted">
      <Text>{children}</Text>
    </span>
  );
}

export function Problem({ children }: { children: string | null }): JSX.Element | null {
  if (children === null) return null;
  return (
    <p class="callout" data-tone="failed" role="alert">
      <Text>{children}</Text>
    </p>
  );
}

export function Pending({ problem }: { problem: string | null }): JSX.Element {
  return problem === null ? <p class="empty loading">Loading…</p> : <Problem>{problem}</Problem>;
}

export function Empty({ children }: Parent): JSX.Element {
  return <p class="empty">{children}</p>;
}

export function Panel({ title, note, children }: Parent & { title: string; note?: string }): JSX.Element {
  return (
    <section class="panel" aria-label={title}>
      <header>
        <h2>{title}</h2>
        {note && <span class="muted">{note}</span>}
      </header>
      {children}
    </section>
  );
}

type TableProps = { columns: ComponentChildren[]; rows: ComponentChildren[][] };

/** A table scrolls sideways on a narrow screen, so it must be focusable from the keyboard. */
export function Table({ columns, rows }: TableProps): JSX.Element {
  return (
    <div class="scrolls" tabIndex={0}>
      <table>
        <thead>
          <tr>
            {columns.map((column, index) => (
              <th key={index}>{column}</th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((cells, row) => (
            <tr key={row}>
              {cells.map((cell, column) => (
                <td key={column}>{cell}</td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

export function Fold({ summary, children }: Parent & { summary: ComponentChildren }): JSX.Element {
  return (
    <details>
      <summary>{summary}</summary>
      {children}
    </details>
  );
}

export function Output({ children }: { children: string }): JSX.Element {
  return <pre tabIndex={0}>{children}</pre>;
}

export function NavLink({ to, current, children }: Parent & { to: string; current: boolean }): JSX.Element {
  return (
    <a href={to} aria-current={current ? "page" : undefined}>
      {children}
    </a>
  );
}
