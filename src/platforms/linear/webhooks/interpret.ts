import type { Person } from "../../../dispatch/model/issue.js";
import type { SharedState } from "../../../store/shared-state.js";
import { mentions } from "../../addressing.js";
import { editedPart } from "../../edits.js";
import type { Ignored, TrackerEvent } from "../../tracker.js";
import type { Api } from "../api/client.js";
import { unlessMissing } from "../api/errors.js";
import { isOwnId } from "../api/ids.js";
import { readComment, readDelegations, type User } from "../api/operations.js";
import { namesOf, type People, personOf } from "../people.js";
import { turnAway } from "../sessions/activities.js";
import type { PayloadOf, Sender, WebhookPayload } from "./payload.js";

const STOP_COMMAND = "/countersign stop";
/** How far apart Linear may date a delegation and the session that it opens. */
const SAME_GESTURE_MS = 10_000;

type Meaning = TrackerEvent | Ignored;

interface Context {
  api: Api;
  people: People;
  bot: User;
  signal: AbortSignal;
}

export async function interpret(
  { api, people, shared }: { api: Api; people: People; shared: SharedState },
  notice: WebhookPayload,
  signal: AbortSignal,
): Promise<Meaning> {
  if (notice.kind === "closed")
    return { kind: "withdrawal", cause: "closed", issue: notice.issue, at: notice.at };
  if (notice.kind === "commented" && isOwnId(notice.id))
    return ignore(notice, "own_write", "Our own comment.");

  const context = { api, people, signal, bot: await people.bot(signal) };
  if (notice.kind === "changed") return interpretChange(context, notice);
  if (notice.kind === "commented") return interpretComment(context, notice);
  if (notice.appUserId !== context.bot.id) return ignore(notice, "not_for_the_bot", "Another app's session.");
  if (notice.kind === "prompted") {
    return interpretComment(context, notice.stop ? { ...notice, body: STOP_COMMAND } : notice);
  }

  const meaning = await (notice.kind === "delegated"
    ? interpretDelegation(context, notice)
    : interpretMention(context, notice));
  if (meaning.kind !== "ignored") return { ...meaning, guidance: notice.guidance };
  await turnAway({ api, shared }, notice, signal);
  return meaning;
}

async function interpretChange(context: Context, notice: PayloadOf<"changed">): Promise<Meaning> {
  const { issue, at, text } = notice;
  if (notice.lost.includes(context.bot.id)) return { kind: "withdrawal", cause: "unassigned", issue, at };
  if (notice.gained.includes(context.bot.id)) {
    return byPerson(context, notice, (by) => ({
      kind: "request",
      trigger: "assignment",
      issue,
      at,
      by,
      text,
    }));
  }
  if (notice.edited)
    return byPerson(context, notice, (by) => ({ kind: "edit", issue, at, by, text: editedPart(notice) }));
  return ignore(notice, "not_for_the_bot", "The assignment concerns someone else.");
}

function interpretComment(context: Context, notice: PayloadOf<"commented" | "prompted">): Promise<Meaning> {
  const { issue, at, id, body } = notice;
  const botNames = namesOf(context.bot);
  return byPerson(context, notice, (by) => ({
    kind: "comment",
    issue,
    at,
    by,
    remark: { id, author: by.name, body },
    botNames,
    ...(notice.kind === "prompted"
      ? { addressed: true, session: notice.session, text: notice.text }
      : { addressed: false }),
  }));
}

/** The comment is fetched: the session may hold only its id, and does not say for certain who wrote it. */
async function interpretMention(context: Context, notice: PayloadOf<"mentioned">): Promise<Meaning> {
  const answer = await unlessMissing(context.api(readComment, { id: notice.commentId }, context.signal));
  if (!answer) return ignore(notice, "unknown_sender", "The comment that opened the session is gone.");
  const { id, body, user, createdAt } = answer.comment;
  const sender = user && personOf(user);
  return interpretComment(context, {
    ...notice,
    kind: "prompted",
    stop: false,
    at: createdAt,
    sender,
    id,
    body,
  });
}

async function interpretDelegation(context: Context, notice: PayloadOf<"delegated">): Promise<Meaning> {
  const { issue, at, session, text } = notice;
  const sender = await delegator(context, notice);
  // A mention in the description opens a session just as a delegation does, but leaves the issue undelegated.
  const trigger = (await mentions(text.description, namesOf(context.bot))) ? "comment" : "assignment";
  return byPerson(context, { ...notice, sender }, (by) => ({
    kind: "request",
    trigger,
    issue,
    at,
    by,
    session,
    text,
  }));
}

/**
 * When an automation delegates, Linear names the issue's assignee as the session's creator. The issue's history
 * can expose that. It may lag behind, so it is trusted to rule the creator out but never to name another person.
 */
async function delegator(
  { api, people, bot, signal }: Context,
  notice: PayloadOf<"delegated">,
): Promise<Sender> {
  const { issue } = await api(readDelegations, { id: notice.issue.id }, signal);
  const delegations = issue.history.nodes.filter((entry) => entry.toDelegate?.id === bot.id);
  const [nearest] = [...delegations, { createdAt: issue.createdAt, actor: issue.creator }]
    .map(({ createdAt, actor }) => ({ actor, apartMs: Math.abs(createdAt - notice.at) }))
    .filter(({ apartMs }) => apartMs <= SAME_GESTURE_MS)
    .sort((a, b) => a.apartMs - b.apartMs);
  const { sender } = notice;
  if (!nearest) return sender;
  if (!nearest.actor) return "integration";
  if (nearest.actor.app) return personOf(nearest.actor);
  if (sender !== "integration" && sender?.id === nearest.actor.id) people.note(sender, nearest.actor);
  return sender;
}

async function byPerson(
  { people, bot, signal }: Context,
  notice: WebhookPayload & { sender: Sender },
  gesture: (by: Person) => TrackerEvent,
): Promise<Meaning> {
  const { sender } = notice;
  if (sender === null) return ignore(notice, "unknown_sender", "Linear did not say who did this.");
  if (sender === "integration") return ignore(notice, "other_bot", "An integration or automation did this.");
  // An API key may be a person's own, and then what they do by hand counts.
  if (sender.id === bot.id) return bot.app ? ignore(notice, "own_write", "Our own change.") : gesture(sender);
  if (await people.isApp(sender, signal)) return ignore(notice, "other_bot", `${sender.name} is an app.`);
  return gesture(sender);
}

function ignore(notice: WebhookPayload, reason: Ignored["reason"], detail: string): Ignored {
  return { kind: "ignored", issue: notice.issue.identifier, reason, detail };
}
