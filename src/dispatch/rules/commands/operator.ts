// Rules for an operator's commands, which are given away from the issue: they may be outdated, and the issue's
// readers do not see them.
import { type Decision, type Effect, ignore } from "../../decision.js";
import type { Dispatch } from "../../model/dispatch.js";
import type { Commanded } from "../../model/events.js";
import { asksPerson } from "../../waits.js";

/** The commands whose text goes to the agents. */
const VERBS_FOR_AGENTS: Commanded["verb"][] = [
  "reply",
  "include",
  "retry",
  "plan",
  "workflow",
  "step",
  "split",
];

/** Refuses a command that was about another commit, or another request, than the one that it would now act on. */
export function refuseIfOutdated(dispatch: Dispatch, command: Commanded): Decision | null {
  const { commit, waitingSince } = command.seen ?? {};
  const current = commitFor(dispatch, command.verb);
  if (commit !== undefined && !current?.startsWith(commit)) {
    const now = current ? `is at ${current.slice(0, 10)}` : "has no commit";
    const detail = `That was about ${commit.slice(0, 10)}, but the work ${now} now. Look again first.`;
    return ignore(dispatch, "stale", detail);
  }
  if (waitingSince !== undefined && asksPerson(dispatch.reason) && waitingSince !== dispatch.waitingSince)
    return ignore(dispatch, "stale", "The bot has made a new request since you looked. Read that first.");
  return null;
}

/** Posts a command that changes the task or decides something, so that people on the issue can follow the work. */
export function withRelay(before: Dispatch, command: Commanded, decision: Decision): Decision {
  const { verb, text, by, entryPoint } = command;
  const { issue, reason, waitingSince } = before;
  // Only operators read a local issue.
  if (entryPoint === undefined || issue.tracker === "local") return decision;
  const stillAsks = decision.dispatch?.reason === reason && decision.dispatch.waitingSince === waitingSince;
  const asked = asksPerson(reason) && !stillAsks ? reason : null;
  if (asked === null && verb !== "publish" && (text === "" || !VERBS_FOR_AGENTS.includes(verb)))
    return decision;
  const commit = asked === "approval_needed" || verb === "publish" ? commitFor(before, verb) : null;
  const relay: Effect = { kind: "relay", issue, by: by.name, entryPoint, verb, text, asked, commit };
  return { ...decision, effects: [relay, ...decision.effects] };
}

/** `publish` pushes the newest work, audited or not. `merge` is about the branch's tip, and every other command about what was last audited. */
function commitFor({ audit, checkpoint, delivery }: Dispatch, verb: Commanded["verb"]): string | null {
  if (verb === "merge") return delivery?.heads.at(-1) ?? null;
  return (verb === "publish" ? (checkpoint ?? audit) : (audit ?? checkpoint))?.commit ?? null;
}
