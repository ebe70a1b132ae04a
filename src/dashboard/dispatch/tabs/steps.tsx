import type { JSX } from "preact";
import type { DispatchDetail } from "../../../operator/views.js";
import { useDraft } from "../../hooks/draft.js";
import { formatDuration, inWords, plural } from "../../format.js";
import { Badge, Empty, Fold, Output, Text } from "../../components.js";
import type { Commander } from "../sender.js";
import { Action, type Controls } from "../commands.js";

type Step = DispatchDetail["steps"][number];

const ACTIONS = ["retry", "reopen", "skip", "block", "reroute"];
const ALLOWED: Record<Step["status"], string[]> = {
  pending: ["skip", "block", "reroute"],
  running: ["retry", "skip", "block", "reroute"],
  failed: ["retry", "skip", "block", "reroute"],
  blocked: ["reopen", "skip", "reroute"],
  skipped: ["reopen"],
  done: ["reopen"],
};

export function StepsTab({
  dispatch: { id, plan, steps },
  commander,
}: Pick<Controls, "dispatch" | "commander">): JSX.Element {
  if (steps.length === 0) return <Empty>There are no steps yet.</Empty>;
  return (
    <section aria-label="Steps">
      {plan && (
        <p class="muted">
          <strong>{plan.workflow ? `Workflow ${plan.workflow}.` : "A plan."}</strong> <Text>{plan.why}</Text>
        </p>
      )}
      {steps.map((step) => (
        <div key={step.name} class="panel step">
          <div class="heading">
            <h2>{step.title ?? step.name}</h2>
            <Badge of={step.status} />
            <span class="muted end">{factsOf(step)}</span>
          </div>
          {step.note && <Text>{step.note}</Text>}
          {step.error && <Output>{step.error}</Output>}
          {step.output && (
            <Fold summary="Output">
              <Output>{step.output}</Output>
            </Fold>
          )}
          {plan && step.role !== "planner" && <Steering id={id} step={step} commander={commander} />}
        </div>
      ))}
    </section>
  );
}

function factsOf({ role, agent, needs, startedAt, endedAt, toolCalls, retries }: Step): string {
  return [
    [role ?? "command", agent].filter(Boolean).join("/"),
    needs.length > 0 && `after ${needs.join(", ")}`,
    startedAt && endedAt && formatDuration(Date.parse(endedAt) - Date.parse(startedAt)),
    toolCalls > 0 && plural(toolCalls, "tool call"),
    retries > 0 && `retried ${plural(retries, "time")}`,
  ]
    .filter(Boolean)
    .join(" · ");
}

function Steering({ id, step, commander }: { id: string; step: Step; commander: Commander }): JSX.Element {
  const why = useDraft(`${id}:step:${step.name}`);
  const actions = ALLOWED[step.status];
  return (
    <Fold summary="Steer">
      <div class="buttons">
        <input
          aria-label={`Guidance for ${step.name}`}
          placeholder={
            actions.includes("reroute") ? "Guidance. To reroute, start with a role or an agent." : "Guidance"
          }
          value={why.text}
          onInput={({ currentTarget }) => why.set(currentTarget.value)}
        />
        {ACTIONS.map((action) => (
          <Action
            key={action}
            commander={commander}
            applies={actions.includes(action)}
            onChoose={() => commander.send("step", `${action} ${step.name} ${why.text}`, why)}
          >
            {inWords(action)}
          </Action>
        ))}
      </div>
    </Fold>
  );
}
