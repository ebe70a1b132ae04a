import { z } from "zod";
import { tokenCount } from "../cli/usage.js";

const count = tokenCount.catch(0);
const tokensSchema = z
  .object({
    input_tokens: count,
    cache_creation_input_tokens: count,
    cache_read_input_tokens: count,
    output_tokens: count,
  })
  .transform((usage) => ({
    inputTokens: usage.input_tokens + usage.cache_creation_input_tokens,
    cachedTokens: usage.cache_read_input_tokens,
    outputTokens: usage.output_tokens,
  }));
export type Tokens = z.infer<typeof tokensSchema>;

const initSchema = z.object({
  type: z.literal("system"),
  subtype: z.literal("init"),
  session_id: z.string(),
});

const partialSchema = z.object({
  type: z.literal("stream_event"),
  event: z.discriminatedUnion("type", [
    z.object({
      type: z.literal("message_start"),
      message: z.object({ id: z.string(), usage: tokensSchema }),
    }),
    z.object({ type: z.literal("message_delta"), usage: tokensSchema }),
  ]),
});

const assistantSchema = z.object({
  type: z.literal("assistant"),
  error: z.string().nullish(),
  message: z.object({
    id: z.string(),
    usage: tokensSchema,
    content: z.array(
      z.object({ text: z.string().optional(), name: z.string().optional(), input: z.unknown().optional() }),
    ),
  }),
});

const blocksSchema = z
  .array(z.object({ text: z.string().default("") }))
  .transform((blocks) => blocks.map(({ text }) => text).join("\n"));

const userSchema = z.object({
  type: z.literal("user"),
  message: z.object({
    content: z.array(
      z.object({
        type: z.string(),
        content: z.union([z.string(), blocksSchema]).default(""),
        is_error: z.boolean().default(false),
      }),
    ),
  }),
});

/** Sent for a subscription. `resetsAt` is in epoch seconds. */
const limitSchema = z.object({
  type: z.literal("rate_limit_event"),
  rate_limit_info: z.object({ status: z.string(), resetsAt: z.number().optional() }),
});

const resultSchema = z.object({
  type: z.literal("result"),
  // An API failure has the subtype "success". Only `is_error` tells.
  subtype: z.string(),
  is_error: z.boolean(),
  api_error_status: z.number().nullish(),
  result: z.string().nullish(),
  structured_output: z.unknown().optional(),
  errors: z.array(z.string()).nullish(),
  /** Covers the whole session, while `usage` covers this run. */
  total_cost_usd: z.number().nonnegative().optional(),
  usage: tokensSchema.optional(),
  permission_denials: z.array(z.object({ tool_name: z.string() })).catch([]),
});
export type ResultEvent = z.infer<typeof resultSchema>;

export const eventSchema = z.discriminatedUnion("type", [
  initSchema,
  partialSchema,
  assistantSchema,
  userSchema,
  limitSchema,
  resultSchema,
]);
