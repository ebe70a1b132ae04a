// What a person means by what they typed, and what they should know before it is sent.
import type { Commanded } from "../../dispatch/model/events.js";
import { type Instruction, slashCommandIn, verbNamed } from "../../dispatch/model/instruction.js";
import type { Reason } from "../../dispatch/model/reasons.js";
import { asksQuestion } from "../../dispatch/waits.js";
import type { DispatchView } from "../../operator/views.js";

type Standing = Pick<DispatchView, "state" | "reason">;
type Verb = Commanded["verb"];

const NEW_ROUND = "Start a new round in this way?";

/** Where a slip would lose work or make it public. */
const ALWAYS_ASKED: Partial<Record<Verb, string>> = {
  stop: "Stop the work on this issue?",
  publish: "Push the newest work although it has not passed its audit?",
  plan: NEW_ROUND,
  workflow: NEW_ROUND,
  split: "File the plan's steps as issues of their own?",
  abandon: "Skip the remaining steps, and cancel the work?",
};

const TURNING_DOWN: Partial<Record<Reason, { verbs: Verb[]; question: string }>> = {
  approval_needed: {
    verbs: ["reply", "retry", "plan", "workflow", "split", "step"],
    question: "This turns down the change that waits for approval, and sends it back to the worker. Go on?",
  },
  permission_needed: {
    verbs: ["reply", "retry"],
    question: "This turns down the worker's request for a tool. Go on?",
  },
  plan_approval: {
    verbs: ["reply", "retry", "plan", "workflow"],
    question: "This turns down the plan that waits for approval. Go on?",
  },
};

/** As in a comment: a verb by itself is a command, unless it may be the answer to a question. */
export function instructionOf(typed: string, standing: Standing): Instruction {
  const said = typed.trim();
  const word = said.replace(/^@\S+\s+/, "");
  const verb = isQuestion(standing) && word === said ? undefined : verbNamed(word);
  return slashCommandIn(said) ?? (verb ? { verb, text: "" } : { verb: "reply", text: said });
}

/** What to ask before it is sent, if anything. */
export function warningFor({ verb, text }: Instruction, standing: Standing): string | undefined {
  const refusal = standing.reason && TURNING_DOWN[standing.reason];
  if (refusal?.verbs.includes(verb)) return refusal.question;
  if (verb !== "retry") return ALWAYS_ASKED[verb];
  if (isQuestion(standing) && text === "") return "Go on without an answer to the question?";
  return standing.state === "done" ? "Start a new round on work that is done?" : undefined;
}

export function isQuestion({ reason }: Standing): boolean {
  return asksQuestion(reason);
}
