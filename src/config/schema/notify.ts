import { z } from "zod";
import { causeSchema } from "../../dispatch/model/reasons.js";
import { type State, stateSchema } from "../../dispatch/model/states.js";
import type { PlatformRules } from "../platforms.js";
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

function kindOf<Kind extends string>(kind: Kind): z.ZodLiteral<Kind> {
  return z.literal(kind).describe("The service that receives the pings.");
}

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
  on: statesOf(stateSchema).describe("The states that send a ping."),
  causes: listOf(causeSchema)
    .refine((causes) => causes.length > 0, "This list is empty. Add a cause, or remove the key.")
    .optional()
    .describe("The causes that this channel is pinged for. Default: all."),
  repos: someTexts
    .optional()
    .describe(
      "The repos that this channel is pinged for. Default: all, and dispatches that have no repo yet.",
    ),
  after: delay
    .prefault("0s")
    .describe(
      "How long an incident must last, with no `ack`, before this channel is pinged. Other states ping at once.",
    ),
  fold: flag
    .default(true)
    .describe("Whether dispatches with the same reason, detail and gaps share one ping."),
};

const remind = duration.prefault("24h").describe("The time between reminders.");
const reminders = wholeNumber(0, MAX_REMINDERS).describe(
  `How many reminders to send, up to ${MAX_REMINDERS}.`,
);
const updates = flag.describe(
  "Whether the channel is told when an incident is acknowledged and when it ends.",
);

const chat = { ...routing, remind, reminders: reminders.default(3), updates: updates.default(true) };

export const channelSchema = z.discriminatedUnion("kind", [
  z.strictObject({
    kind: kindOf("slack"),
    url: httpUrl.describe("The URL of a Slack incoming webhook."),
    mention: mentionsOf(slackId).describe(
      "Up to ten to mention: member IDs (`U…`), group IDs (`S…`), `here` or `channel`.",
    ),
    ...chat,
  }),
  z.strictObject({
    kind: kindOf("discord"),
    url: httpUrl.describe("The URL of a Discord webhook. For a forum, add `?thread_id=`."),
    mention: mentionsOf(discordId).describe("Up to ten to mention: numeric user IDs, or `role:ID`."),
    ...chat,
  }),
  z.strictObject({
    kind: kindOf("telegram"),
    token: credential
      .regex(/^\d+:[\w-]+$/, "Write the bot's token as BotFather gave it: digits, : and a key.")
      .describe("The Telegram bot's token."),
    chat: text
      .regex(/^(?:-?\d+|@\w+)$/, 'Write the numeric ID of the chat, or "@channelname".')
      .describe('The chat\'s numeric ID, or `"@name"`.'),
    topic: wholeNumber(1).optional().describe("The ID of a topic in the chat."),
    apiUrl: baseUrl.default("https://api.telegram.org").describe("The address of Telegram's Bot API."),
    mention: mentionsOf(telegramId).describe('Up to ten to mention: numeric user IDs, or `"@username"`.'),
    ...chat,
  }),
  z.strictObject({
    kind: kindOf("pagerduty"),
    routingKey: credential
      .length(32, "Write the 32-character integration key of an Events API v2 integration.")
      .describe("The integration key for Events API v2."),
    severity: z
      .enum(["critical", "error", "warning", "info"])
      .default("error")
      .describe("The severity of each alert."),
    apiUrl: baseUrl
      .default("https://events.pagerduty.com")
      .describe("The address of PagerDuty's Events API."),
    mention: mentionsOf(anyName).describe("Up to ten names, passed on in the request."),
    ...routing,
    // Nothing would ever resolve an alert for any other state.
    on: statesOf(z.enum(["stuck", "waiting"])).describe("The states that open an alert."),
  }),
  z.strictObject({
    kind: kindOf("webhook"),
    url: httpUrl.describe("The URL that receives each ping."),
    secret: signingSecret.describe(
      "The signing secret: `whsec_` and base64, or any other text, which is used as its UTF-8 bytes.",
    ),
    mention: mentionsOf(anyName).describe("Up to ten names, passed on in the request."),
    ...routing,
    remind,
    // Off by default, because a receiver may expect exactly one request for each state.
    reminders: reminders.default(0),
    updates: updates.default(false),
  }),
]);
export type ChannelConfig = z.infer<typeof channelSchema>;

const accountsSchema = z.strictObject({
  slack: slackId.optional().describe("Their Slack member ID."),
  discord: discordId.optional().describe("Their numeric Discord ID."),
  telegram: telegramId.optional().describe('Their numeric Telegram ID, or `"@username"`.'),
});

export function peopleSchemaFor(
  platforms: PlatformRules[],
): z.ZodPrefault<z.ZodRecord<typeof text, typeof accountsSchema>> {
  const logins = platforms
    .filter(({ hostsRepos }) => hostsRepos)
    .map(({ name, title }) => {
      const description = `Their ${title} login, which is asked to review what they dispatch on another tracker.`;
      return [name, text.optional().describe(description)] as const;
    });
  return z
    .record(text, z.strictObject({ ...Object.fromEntries(logins), ...accountsSchema.shape }))
    .prefault({})
    .describe(
      "Each person's accounts, under their name on their tracker, so that pings and review requests reach whoever dispatched.",
    );
}
