// What a person means by what they typed, and what they should know before it is sent.
import { type Instruction, slashCommandIn, verbNamed } from "../../dispatch/model/instruction.js";
import type { Reason } from "../../dispatch/model/reasons.js";
import { asksQuestion } from "../../dispatch/waits.js";
import type { DispatchView } from "../../operator/views.js";

type DispatchStatus = Pick<DispatchView, "state" | "reason">;
type InstructionVerb = Instruction["verb"];

const NEW_ROUND = "Start a new round in this way?";

/** Commands that are always confirmed, since a slip would lose work or make it public. */
const CONFIRMATIONS: Partial<Record<InstructionVerb, string>> = {
  stop: "Stop the work on this issue?",
  publish: "Push the newest work although it has not passed its audit?",
  plan: NEW_ROUND,
  workflow: NEW_ROUND,
  split: "File the plan's steps as issues of their own?",
  abandon: "Skip the remaining steps, and cancel the work?",
};

const REJECTIONS: Partial<Record<Reason, { verbs: InstructionVerb[]; question: string }>> = {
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
export function instructionOf(typed: string, status: DispatchStatus): Instruction {
  const said = typed.trim();
  const word = said.replace(/^@\S+\s+/, "");
  const verb = isQuestion(status) && word === said ? undefined : verbNamed(word);
  return slashCommandIn(said) ?? (verb ? { verb, text: "" } : { verb: "reply", text: said });
}

/** The confirmation to ask for before sending the command, if any. */
export function warningFor({ verb, text }: Instruction, status: DispatchStatus): string | undefined {
  const refusal = status.reason && REJECTIONS[status.reason];
  if (refusal?.verbs.includes(verb)) return refusal.question;
  if (verb !== "retry") return CONFIRMATIONS[verb];
  if (isQuestion(status) && text === "") return "Go on without an answer to the question?";
  return status.state === "done" ? "Start a new round on work that is done?" : undefined;
}

export function isQuestion({ reason }: DispatchStatus): boolean {
  return asksQuestion(reason);
}
