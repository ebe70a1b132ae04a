import type { Person } from "../../../dispatch/model/issue.js";
import { mentions } from "../../addressing.js";
import { editedPart } from "../../edits.js";
import type { Ignored, TrackerEvent } from "../../tracker.js";
import { unlessMissing } from "../api/errors.js";
import { isOwnId } from "../api/ids.js";
import { readComment, readDelegations, type User } from "../api/operations.js";
import type { LinearContext } from "../context.js";
import { namesOf, personOf } from "../people.js";
import { rejectSession } from "../sessions/activities.js";
import type { PayloadOf, Sender, WebhookPayload } from "./payload.js";

const STOP_COMMAND = "/countersign stop";
/** How far apart Linear may date a delegation and the session that it opens. */
const SAME_ACTION_MS = 10_000;

type Interpretation = TrackerEvent | Ignored;

interface EventContext extends LinearContext {
  bot: User;
}

export async function interpret(linear: LinearContext, payload: WebhookPayload): Promise<Interpretation> {
  if (payload.kind === "closed")
    return { kind: "withdrawal", cause: "closed", issue: payload.issue, at: payload.at };
  if (payload.kind === "commented" && isOwnId(payload.id))
    return ignore(payload, "own_write", "Our own comment.");

  const context = { ...linear, bot: await linear.people.bot(linear.signal) };
  if (payload.kind === "changed") return interpretChange(context, payload);
  if (payload.kind === "commented") return interpretComment(context, payload);
  if (payload.appUserId !== context.bot.id)
    return ignore(payload, "not_for_the_bot", "Another app's session.");
  if (payload.kind === "prompted") {
    return interpretComment(context, payload.stop ? { ...payload, body: STOP_COMMAND } : payload);
  }

  const result = await (payload.kind === "delegated"
    ? interpretDelegation(context, payload)
    : interpretMention(context, payload));
  if (result.kind !== "ignored") return { ...result, guidance: payload.guidance };
  await rejectSession(context, payload);
  return result;
}

async function interpretChange(
  context: EventContext,
  payload: PayloadOf<"changed">,
): Promise<Interpretation> {
  const { issue, at, text } = payload;
  if (payload.lost.includes(context.bot.id)) return { kind: "withdrawal", cause: "unassigned", issue, at };
  const trigger = "assignment";
  if (payload.gained.includes(context.bot.id))
    return byPerson(context, payload, (by) => ({ kind: "request", trigger, issue, at, by, text }));
  if (payload.edited)
    return byPerson(context, payload, (by) => ({ kind: "edit", issue, at, by, text: editedPart(payload) }));
  return ignore(payload, "not_for_the_bot", "The assignment concerns someone else.");
}

function interpretComment(
  context: EventContext,
  payload: PayloadOf<"commented" | "prompted">,
): Promise<Interpretation> {
  const { issue, at, id, body } = payload;
  const botNames = namesOf(context.bot);
  return byPerson(context, payload, (by) => ({
    kind: "comment",
    issue,
    at,
    by,
    remark: { id, author: by.name, body },
    botNames,
    ...(payload.kind === "prompted"
      ? { addressed: true, session: payload.session, text: payload.text }
      : { addressed: false }),
  }));
}

/** The comment is fetched: the session may hold only its id, and does not say for certain who wrote it. */
async function interpretMention(
  context: EventContext,
  payload: PayloadOf<"mentioned">,
): Promise<Interpretation> {
  const answer = await unlessMissing(context.api(readComment, { id: payload.commentId }));
  if (!answer) return ignore(payload, "unknown_sender", "The comment that opened the session is gone.");
  const { id, body, user, createdAt: at } = answer.comment;
  const sender = user && personOf(user);
  return interpretComment(context, { ...payload, kind: "prompted", stop: false, at, sender, id, body });
}

async function interpretDelegation(
  context: EventContext,
  payload: PayloadOf<"delegated">,
): Promise<Interpretation> {
  const { issue, at, session, text } = payload;
  const checked = { ...payload, sender: await delegator(context, payload) };
  // A mention in the description opens a session just as a delegation does, but leaves the issue undelegated.
  const trigger = (await mentions(text.description, namesOf(context.bot))) ? "comment" : "assignment";
  return byPerson(context, checked, (by) => ({ kind: "request", trigger, issue, at, by, session, text }));
}

/**
 * When an automation delegates, Linear names the assignee as the session's creator. The issue's history can
 * reveal that. The history may lag, so it can rule the creator out but never credits another person.
 */
async function delegator(
  { api, people, bot }: EventContext,
  payload: PayloadOf<"delegated">,
): Promise<Sender> {
  const { issue } = await api(readDelegations, { id: payload.issue.id });
  const delegations = issue.history.nodes.filter((entry) => entry.toDelegate?.id === bot.id);
  const [nearest] = [...delegations, { createdAt: issue.createdAt, actor: issue.creator }]
    .map(({ createdAt, actor }) => ({ actor, apartMs: Math.abs(createdAt - payload.at) }))
    .filter(({ apartMs }) => apartMs <= SAME_ACTION_MS)
    .sort((a, b) => a.apartMs - b.apartMs);
  const { sender } = payload;
  if (!nearest) return sender;
  if (!nearest.actor) return "integration";
  if (nearest.actor.app) return personOf(nearest.actor);
  if (sender !== "integration" && sender?.id === nearest.actor.id) people.cacheSender(sender, nearest.actor);
  return sender;
}

async function byPerson(
  { people, bot, signal }: EventContext,
  payload: WebhookPayload & { sender: Sender },
  toEvent: (by: Person) => TrackerEvent,
): Promise<Interpretation> {
  const { sender } = payload;
  if (sender === null) return ignore(payload, "unknown_sender", "Linear did not say who did this.");
  if (sender === "integration") return ignore(payload, "other_bot", "An integration or automation did this.");
  // An API key may be a person's own, and then what they do by hand counts.
  if (sender.id === bot.id)
    return bot.app ? ignore(payload, "own_write", "Our own change.") : toEvent(sender);
  if (await people.isApp(sender, signal)) return ignore(payload, "other_bot", `${sender.name} is an app.`);
  return toEvent(sender);
}

function ignore(payload: WebhookPayload, reason: Ignored["reason"], detail: string): Ignored {
  return { kind: "ignored", issue: payload.issue.identifier, reason, detail };
}
