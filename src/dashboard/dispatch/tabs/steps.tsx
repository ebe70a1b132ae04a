import type { JSX } from "preact";
import type { DispatchDetail } from "../../../operator/views.js";
import { Badge, Empty, Fold, Output, Text } from "../../components.js";
import { formatDuration, inWords, plural } from "../../format.js";
import { useDraft } from "../../hooks/draft.js";
import { Action, type Controls } from "../commands.js";
import type { CommandSender } from "../sender.js";

type StepView = DispatchDetail["steps"][number];

const ACTIONS = ["retry", "reopen", "skip", "block", "reroute"];
const ALLOWED: Record<StepView["status"], string[]> = {
  pending: ["skip", "block", "reroute"],
  running: ["retry", "skip", "block", "reroute"],
  failed: ["retry", "skip", "block", "reroute"],
  blocked: ["reopen", "skip", "reroute"],
  skipped: ["reopen"],
  done: ["reopen"],
};

export function StepsTab({ dispatch, sender }: Pick<Controls, "dispatch" | "sender">): JSX.Element {
  const { id, plan, steps } = dispatch;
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
          {plan && step.role !== "planner" && <Steering id={id} step={step} sender={sender} />}
        </div>
      ))}
    </section>
  );
}

function factsOf({ role, agent, needs, startedAt, endedAt, toolCalls, retries }: StepView): string {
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

function Steering({ id, step, sender }: { id: string; step: StepView; sender: CommandSender }): JSX.Element {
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
            sender={sender}
            applies={actions.includes(action)}
            onChoose={() => sender.send("step", `${action} ${step.name} ${why.text}`, why)}
          >
            {inWords(action)}
          </Action>
        ))}
      </div>
    </Fold>
  );
}
