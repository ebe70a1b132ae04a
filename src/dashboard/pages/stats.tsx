import type { JSX } from "preact";
import type { Figures, Stats } from "../../operator/stats.js";
import { Empty, Fold, NavLink, Panel, Pending, Problem, Table } from "../components.js";
import {
  formatCost,
  formatCount,
  formatDuration,
  formatPercent,
  formatUsd,
  inWords,
  UNKNOWN,
} from "../format.js";
import { useData } from "../hooks/data.js";
import type { Live } from "../hooks/live.js";
import { queryOf, useTitle } from "../hooks/route.js";
import { Chart } from "./chart.js";

const SPANS = [7, 30, 90, 365];

const FIGURES: Record<string, (figures: Figures) => string> = {
  Dispatches: ({ dispatches }) => formatCount(dispatches),
  "Passed first time": ({ firstAttemptPassRate: rate }) => (rate === null ? UNKNOWN : formatPercent(rate)),
  Proven: ({ proven }) => formatCount(proven),
  Judged: ({ judged }) => formatCount(judged),
  Merged: ({ merged }) => formatCount(merged),
  Cost: ({ cost }) => formatCost(cost.usd, cost.atLeast),
  "Cost per merge": ({ costPerMerged: cost }) => (cost ? formatCost(cost.usd, cost.atLeast) : UNKNOWN),
  "Mean time to done": ({ meanMsToDone: ms }) => (ms === null ? UNKNOWN : formatDuration(ms)),
};

export function StatsPage({ since, live }: { since: string; live: Live }): JSX.Element {
  const { data, problem } = useData<Stats>(`stats${queryOf({ since })}`, live.changes, 5000);
  useTitle("Stats");
  return (
    <section>
      <header class="heading">
        <h1>Stats</h1>
        <nav class="chips end" aria-label="Period">
          {SPANS.map((days) => (
            <NavLink key={days} to={`#/stats?since=${days}d`} current={since === `${days}d`}>
              {days} days
            </NavLink>
          ))}
        </nav>
      </header>
      {data ? <Problem>{problem}</Problem> : <Pending problem={problem} />}
      {data && <Report {...data} />}
    </section>
  );
}

function Report({ total, days, repos, agents }: Stats): JSX.Element {
  if (total.dispatches === 0) return <Empty>No dispatch began in this period.</Empty>;
  const series = (pick: (figures: Figures) => number | null): { day: string; value: number | null }[] =>
    days.map((figures) => ({ day: figures.day, value: pick(figures) }));
  const slowest = Math.max(...days.map(({ meanMsToDone }) => meanMsToDone ?? 0));
  const timeUnit = [86_400_000, 3_600_000, 60_000].find((unit) => slowest > 2 * unit) ?? 1000;

  return (
    <>
      <dl class="tiles">
        {Object.entries(FIGURES).map(([name, figure]) => (
          <div key={name} class="panel">
            <dt>{name}</dt>
            <dd>{figure(total)}</dd>
          </div>
        ))}
      </dl>
      <div class="pair">
        <Chart
          title="Passed first time"
          kind="line"
          tone="done"
          format={formatPercent}
          points={series((day) => day.firstAttemptPassRate)}
        />
        <Chart
          title={total.cost.usd === null ? "Cost, where known" : "Cost"}
          kind="bars"
          tone="auditing"
          format={formatUsd}
          points={series((day) => day.cost.atLeast)}
        />
        <Chart
          title="Mean time to done"
          kind="line"
          tone="rework"
          format={formatDuration}
          unit={timeUnit}
          points={series((day) => day.meanMsToDone)}
        />
        <Chart
          title="Dispatches"
          kind="bars"
          tone="working"
          format={formatCount}
          unit={2}
          points={series((day) => day.dispatches)}
        />
      </div>
      <Panel title="By grade">
        <div class="figures">
          <Table
            columns={["Grade", "Merged", "Changed after review", "Reverted"]}
            rows={Object.entries(total.grades).map(([grade, { merged, changed, reverted }]) => [
              inWords(grade),
              ...[merged, changed, reverted].map((count) => formatCount(count)),
            ])}
          />
        </div>
      </Panel>
      <Panel title="By repository">
        <Breakdown of="Repository" groups={repos} />
      </Panel>
      <Panel title="By worker">
        <Breakdown of="Worker" groups={agents} />
      </Panel>
      <div class="panel">
        <Fold summary="By day. A dispatch counts on the day that it began, in UTC.">
          <Breakdown of="Day" groups={days.map((day) => ({ ...day, name: day.day })).toReversed()} />
        </Fold>
      </div>
    </>
  );
}

function Breakdown({ of, groups }: { of: string; groups: Stats["repos"] }): JSX.Element {
  const rows = groups.map((group) => [
    group.name ?? "None",
    ...Object.values(FIGURES).map((figure) => figure(group)),
  ]);
  return (
    <div class="figures">
      <Table columns={[of, ...Object.keys(FIGURES)]} rows={rows} />
    </div>
  );
}
