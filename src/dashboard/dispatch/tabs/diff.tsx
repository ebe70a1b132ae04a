import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import type { Diff } from "../../../dispatch/model/audit-report.js";
import type { Audits } from "../../../http/dashboard/replies.js";
import { Badge, Empty, NavLink } from "../../components.js";
import { plural } from "../../format.js";
import { diffLink } from "../../hooks/route.js";
import { patchLines } from "../patch-lines.js";

export type Audit = Audits["items"][number];

export function nameOf({ round, attempt }: Audit): string {
  if (attempt === null) return "A person's push";
  return round > 1 ? `Round ${round}, attempt ${attempt}` : `Attempt ${attempt}`;
}

interface DiffProps {
  id: string;
  audits: Audit[];
  /** The audit whose diff is shown. */
  audit: Audit | undefined;
}

export function DiffTab({ id, audits, audit }: DiffProps): JSX.Element {
  if (!audit) return <Empty>The diff appears here once the work has been audited.</Empty>;
  const { diff, report } = audit;

  return (
    <section aria-label="Diff">
      <div class="heading">
        <nav class="chips" aria-label="Audited commits">
          {audits.map((one, index) => (
            <NavLink key={index} to={diffLink(id, index + 1)} current={one === audit}>
              {nameOf(one)}
            </NavLink>
          ))}
        </nav>
        <span class="muted end">
          <code>{report.commit.slice(0, 10)}</code> against <code>{report.base.slice(0, 10)}</code>
        </span>
      </div>
      {audit !== audits.at(-1) && (
        <p class="callout" data-tone="waiting">
          This is not the latest audit. <a href={diffLink(id, audits.length)}>Show the latest diff.</a>
        </p>
      )}
      {diff === null && <Empty>No diff was kept for this audit.</Empty>}
      {diff?.files.length === 0 && <Empty>No file differs from the base.</Empty>}
      {diff?.files.map((file) => (
        <File key={file.path} {...file} />
      ))}
      {diff !== null && diff.moreFiles > 0 && (
        <Empty>And {plural(diff.moreFiles, "more file")}. Read them in the commit.</Empty>
      )}
    </section>
  );
}

function File({ path, status, opaque, added, removed, patch, cut }: Diff["files"][number]): JSX.Element {
  return (
    <details class="file" open={status !== "deleted"}>
      <summary>
        <code>{path}</code>
        {status !== "modified" && <Badge of={status} />}
        <span class="end" data-tone="added">
          +{added}
        </span>
        <span data-tone="deleted">−{removed}</span>
      </summary>
      {patch && <Patch text={patch} />}
      {opaque && <Empty>Binary, or too large to show.</Empty>}
      {cut && <Empty>{patch ? "The rest" : "This"} was not kept. Read it in the commit.</Empty>}
    </details>
  );
}

export function Patch({ text }: { text: string }): JSX.Element {
  return useMemo(
    () => (
      <div class="patch scrolls" tabIndex={0}>
        {patchLines(text).map((line, index) => (
          <div key={index} class={line.kind}>
            <span data-number={line.before} />
            <span data-number={line.after} />
            {line.text}
          </div>
        ))}
      </div>
    ),
    [text],
  );
}
