import type { JSX } from "preact";
import type { System } from "../../http/dashboard/replies.js";
import type { IgnoredView } from "../../operator/views.js";
import { Age, Badge, Empty, Panel, Pending, Problem, Table, Text } from "../components.js";
import { formatCount, formatDuration, inWords, plural, UNKNOWN } from "../format.js";
import { useData } from "../hooks/data.js";
import { type Live, useTicks } from "../hooks/live.js";
import { dispatchLink, useTitle } from "../hooks/route.js";

export function SystemPage({ live }: { live: Live }): JSX.Element {
  const ticks = useTicks(5000);
  const { data, problem } = useData<System>("system", live.changes + ticks, 2000);
  const ignored = useData<{ items: IgnoredView[] }>("ignored", ticks);
  useTitle("System");
  if (!data) return <Pending problem={problem} />;
  const { nodes, inbox, queues, failedWrites } = data;

  return (
    <section>
      <h1>System</h1>
      <Problem>{problem}</Problem>
      {!nodes.some(({ role, silent }) => role !== "web" && !silent) && (
        <Problem>
          No worker node is running, so no work moves. Start one with `countersign serve --role worker`.
        </Problem>
      )}
      <div class="pair">
        <Panel title="Nodes">
          <Table
            columns={["Node", "Role", "Agents", "Memory", "Started", "Status"]}
            rows={nodes.map(({ host, pid, role, concurrency, memoryBytes, startedAt, seenAt, silent }) => [
              <>
                {host} <span class="muted">{pid}</span>
              </>,
              role,
              concurrency || UNKNOWN,
              `${Math.round(memoryBytes / 2 ** 20)} MiB`,
              <Age of={startedAt} />,
              silent ? (
                <Badge of="failed">
                  Last seen <Age of={seenAt} />
                </Badge>
              ) : (
                <Badge of="done">Alive</Badge>
              ),
            ])}
          />
        </Panel>
        <Panel title="Queues" note={`${plural(inbox, "webhook")} in the inbox`}>
          <div class="figures">
            <Table
              columns={["Queue", "Active", "Waiting", "Delayed", "Next has waited"]}
              rows={queues.map(({ name, active, waiting, delayed, ageMs }) => [
                inWords(name),
                ...[active, waiting, delayed].map(formatCount),
                waiting > 0 ? formatDuration(ageMs) : UNKNOWN,
              ])}
            />
          </div>
        </Panel>
      </div>
      <Panel
        title="Failed writes"
        note="Fix the cause. Resend those that were set aside from the dispatch's page"
      >
        {failedWrites.length === 0 ? (
          <Empty>No write is failing, and none has been set aside.</Empty>
        ) : (
          <Table
            columns={["When", "Issue", "Write", "Status", "Error"]}
            rows={failedWrites.map(({ at, dispatch, issue, kind, error, retrying }) => [
              <Age of={at} />,
              <a href={dispatchLink(dispatch)}>{issue}</a>,
              inWords(kind),
              retrying ? <Badge of="waiting">Retrying</Badge> : <Badge of="failed">Set aside</Badge>,
              <Text>{error}</Text>,
            ])}
          />
        )}
      </Panel>
      <Panel title="Ignored events" note="The latest that started nothing">
        <Problem>{ignored.problem}</Problem>
        {ignored.data?.items.length === 0 ? (
          <Empty>No event has been ignored.</Empty>
        ) : (
          <Table
            columns={["When", "Issue", "Reason", "Detail"]}
            rows={(ignored.data?.items ?? []).map(({ at, issue, reason, detail }) => [
              <Age of={at} />,
              issue ?? UNKNOWN,
              inWords(reason),
              <Text>{detail}</Text>,
            ])}
          />
        )}
      </Panel>
    </section>
  );
}
