import type { JSX } from "preact";
import type { DispatchDetail } from "../../operator/views.js";
import { Age, OutLink, Panel, Text } from "../components.js";
import { formatCost, formatCount, formatDuration, inWords } from "../format.js";

export function Facts({ dispatch }: { dispatch: DispatchDetail }): JSX.Element {
  const { repo, attempt, maxAttempts, round, pullRequest, pullRequestState, branch, cost, report } = dispatch;
  const facts = {
    Repository: repo,
    "Pull request": pullRequest && (
      <>
        <OutLink to={pullRequest}>#{/\d*$/.exec(pullRequest)?.[0]}</OutLink> {pullRequestState}
      </>
    ),
    Branch: branch && <code>{branch}</code>,
    ...(dispatch.auditOnly
      ? { Audit: `${round}, of someone else's pull request` }
      : { Attempt: `${attempt} of ${maxAttempts}${round > 1 ? `, round ${round}` : ""}` }),
    Tier: inWords(dispatch.tier),
    Cost: formatCost(cost.usd, cost.atLeast.usd),
    Tokens: cost.tokens && formatCount(cost.tokens),
    "Asked by": dispatch.dispatchedBy,
    Began: <Age of={dispatch.createdAt} />,
    Took: report && formatDuration(report.durationMs),
    Result: report && inWords(report.result),
    Unfinished: report?.unfinished.join(", "),
  };
  return (
    <dl class="panel facts">
      {Object.entries(facts).flatMap(([name, value]) =>
        value ? [<dt key={name}>{name}</dt>, <dd key={`${name}:`}>{value}</dd>] : [],
      )}
    </dl>
  );
}

export function Timeline({ history }: Pick<DispatchDetail, "history">): JSX.Element {
  return (
    <Panel title="Timeline">
      <ol class="timeline">
        {history.map(({ at, event, state, reason, note }, index) => {
          const next = history[index + 1];
          const delivering = event === "audit-finished" && state === "auditing";
          return (
            <li key={index} data-tone={state}>
              <span class="line">
                <strong>{delivering ? "Delivering" : inWords(reason ?? state)}</strong>
                {next && <span>for {formatDuration(Date.parse(next.at) - Date.parse(at))}</span>}
                <Age of={at} />
              </span>
              {note && <Text>{note.replace(/\b([0-9a-f]{10})[0-9a-f]{30}\b/g, "`$1`")}</Text>}
            </li>
          );
        })}
      </ol>
    </Panel>
  );
}
