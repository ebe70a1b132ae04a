import type { Effect } from "../../dispatch/decision.js";
import type { EntryPoint } from "../../dispatch/model/events.js";
import type { Reason } from "../../dispatch/model/reasons.js";
import { paragraphs, type Room } from "../layout.js";
import { codeSpan } from "../safe-text.js";

type Relay = Extract<Effect, { kind: "relay" }>;

const ENTRY_POINTS: Record<EntryPoint, string> = {
  dashboard: "on the dashboard",
  api: "through the API",
  cli: "on the command line",
};

const REQUESTS: Partial<Record<Reason, string>> = {
  approval_needed: "the change",
  permission_needed: "the use of the tool",
  confirmation_needed: "the start of the work",
  plan_approval: "the plan",
};

export function relayComment(relay: Relay, room: Room): string {
  const { by, entryPoint, text } = relay;
  const [heading, action] = actionOf(relay);
  const who = room.inline(by.charAt(0).toUpperCase() + by.slice(1));
  return paragraphs(
    `## ${heading}`,
    `${who}, ${ENTRY_POINTS[entryPoint]}, ${action}${text ? ":" : "."}`,
    text && room.quote(text),
  );
}

function actionOf({ verb, asked, commit }: Relay): [heading: string, action: string] {
  const at = commit ? ` at ${codeSpan(commit.slice(0, 10))}` : "";
  const request = asked && REQUESTS[asked];
  if (verb === "publish") return ["Approved", `had the work${at} published although it has not passed`];
  if (request && (verb === "approve" || (verb === "split" && asked === "plan_approval")))
    return ["Approved", `approved ${request}${at}`];
  const how = verb === "reply" ? "" : ` with ${codeSpan(verb)}`;
  if (request) return ["Turned down", `turned down ${request}${at}${how}`];
  if (asked) return ["Reply", `answered the question${how}`];
  return ["Reply", verb === "reply" ? "said" : `said ${codeSpan(verb)}`];
}
