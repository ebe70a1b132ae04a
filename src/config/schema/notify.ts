import { z } from "zod";
import { causeSchema } from "../../dispatch/model/reasons.js";
import { type State, stateSchema } from "../../dispatch/model/states.js";
import {
  baseUrl,
  credential,
  delay,
  duration,
  flag,
  httpUrl,
  listOf,
  someTexts,
  text,
  wholeNumber,
} from "./values.js";

const MAX_MENTIONS = 10;
const MAX_REMINDERS = 30;

function statesOf(state: z.ZodType<State>): z.ZodType<State[]> {
  return listOf(state)
    .refine((states) => states.length > 0, "This list is empty. Add a state, or remove the channel.")
    .default((): State[] => ["stuck", "waiting"]);
}

function mentionsOf(id: z.ZodType<string>): z.ZodType<string[]> {
  return listOf(id)
    .refine((ids) => ids.length <= MAX_MENTIONS, `Name at most ${MAX_MENTIONS}, or mention a group.`)
    .default(() => []);
}

const slackId = text.regex(
  /^(?:[UWS][A-Z0-9]{2,20}|here|channel)$/,
  "Write a member ID such as U024BE7LH, a group ID such as S0614TZR7, here or channel.",
);
const discordId = text.regex(/^(?:role:)?\d{1,20}$/, "Write a user's numeric ID, or role: and a role's ID.");
const telegramId = text.regex(/^(?:\d{1,20}|@\w{1,32})$/, 'Write a numeric user ID, or "@username".');
const anyName = text.max(100, "Write a name of at most 100 characters.");

const signingSecret = credential.refine(
  (secret) => !secret.startsWith("whsec_") || z.base64().min(1).safeParse(secret.slice(6)).success,
  "What follows whsec_ must be base64. Copy the whole secret again.",
);

const routing = {
  on: statesOf(stateSchema),
  causes: listOf(causeSchema)
    .refine((causes) => causes.length > 0, "This list is empty. Add a cause, or remove the key.")
    .optional(),
  repos: someTexts.optional(),
  /** Its rung of the ladder: how long trouble lasts before this channel hears of it. */
  after: delay.default(0),
  /** Whether dispatches that are in trouble for one reason share one ping. */
  fold: flag.default(true),
};

const remind = duration.prefault("24h");
const reminders = wholeNumber(0, MAX_REMINDERS);

/** `updates` is whether it hears that trouble was acknowledged or is over. */
const chat = { ...routing, remind, reminders: reminders.default(3), updates: flag.default(true) };

export const channelSchema = z.discriminatedUnion("kind", [
  z.strictObject({ kind: z.literal("slack"), url: httpUrl, mention: mentionsOf(slackId), ...chat }),
  z.strictObject({ kind: z.literal("discord"), url: httpUrl, mention: mentionsOf(discordId), ...chat }),
  z.strictObject({
    kind: z.literal("telegram"),
    token: credential.regex(
      /^\d+:[\w-]+$/,
      "Write the bot's token as BotFather gave it: digits, : and a key.",
    ),
    chat: text.regex(/^(?:-?\d+|@\w+)$/, 'Write the numeric ID of the chat, or "@channelname".'),
    topic: wholeNumber(1).optional(),
    apiUrl: baseUrl.default("https://api.telegram.org"),
    mention: mentionsOf(telegramId),
    ...chat,
  }),
  z.strictObject({
    kind: z.literal("pagerduty"),
    routingKey: credential.length(
      32,
      "Write the 32-character integration key of an Events API v2 integration.",
    ),
    severity: z.enum(["critical", "error", "warning", "info"]).default("error"),
    apiUrl: baseUrl.default("https://events.pagerduty.com"),
    mention: mentionsOf(anyName),
    ...routing,
    // Nothing would ever resolve an alert for any other state.
    on: statesOf(z.enum(["stuck", "waiting"])),
  }),
  z.strictObject({
    kind: z.literal("webhook"),
    url: httpUrl,
    secret: signingSecret,
    mention: mentionsOf(anyName),
    ...routing,
    remind,
    // A program that expects one request for each state gets no more unless it asks.
    reminders: reminders.default(0),
    updates: flag.default(false),
  }),
]);
export type ChannelConfig = z.infer<typeof channelSchema>;

/** Names on a tracker, to the same people's ids on each chat service. */
export const peopleSchema = z
  .record(
    text,
    z.strictObject({
      slack: slackId.optional(),
      discord: discordId.optional(),
      telegram: telegramId.optional(),
    }),
  )
  .prefault({});
