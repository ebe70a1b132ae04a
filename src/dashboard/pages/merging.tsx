import type { JSX } from "preact";
import type { MergingView } from "../../operator/merging.js";
import { Panel, Table } from "../components.js";
import { dispatchLink } from "../hooks/route.js";

export function Suspensions({ suspensions }: Pick<MergingView, "suspensions">): JSX.Element {
  return (
    <>
      {suspensions.map(({ repo, dispatch, issue, why }) => (
        <p key={dispatch + why} class="callout" data-tone="failed">
          <strong>Unreviewed merging is suspended in {repo}.</strong> {why} To allow it again, give the{" "}
          <code>merge</code> command on <a href={dispatchLink(dispatch)}>{issue}</a>.
        </p>
      ))}
    </>
  );
}

export function MergeQueues({ mergeQueues }: Pick<MergingView, "mergeQueues">): JSX.Element | null {
  const rows = mergeQueues.flatMap(({ repo, entries }) =>
    entries.map(({ dispatch, issue, title }, index) => [
      repo,
      index + 1,
      <a key={dispatch} href={dispatchLink(dispatch)}>
        {issue}
      </a>,
      title,
    ]),
  );
  if (rows.length === 0) return null;
  return (
    <Panel title="Merge queue">
      <Table columns={["Repository", "Place", "Issue", "Title"]} rows={rows} />
    </Panel>
  );
}
