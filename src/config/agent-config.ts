import { z } from "zod";
import { amount, argv, environment, httpUrl, identifier, text, texts, wholeNumber } from "./values.js";

const mcpServerSchema = z.strictObject({ command: argv, env: environment });

/** Dollars for a million tokens. Cached input costs the same as other input unless it has a price of its own. */
const pricesSchema = z.strictObject({ input: amount, cached: amount.optional(), output: amount });
export type Prices = z.infer<typeof pricesSchema>;

const anyAgent = {
  model: text.optional(),
  args: z.array(z.string()).prefault([]),
  env: environment,
  mounts: texts,
  prices: pricesSchema.optional(),
  /** Runs at once, on all nodes together. */
  concurrency: wholeNumber(1).optional(),
};

const cliAgent = {
  ...anyAgent,
  command: argv.optional(),
  mcp: z.record(identifier, mcpServerSchema).prefault({}),
  /** A subscription's login file. The agent gets a copy for the length of a run. */
  login: text.optional(),
  /** A gateway or another provider, in place of the vendor's own API. */
  baseUrl: httpUrl.optional(),
};

/** Each agent keeps its login somewhere else, and the protocol has no word for a base URL. */
const acpSchema = z
  .strictObject({
    kind: z.literal("acp"),
    ...cliAgent,
    command: argv,
    baseUrl: z.never("An ACP agent takes its provider's URL in its own way. Use `env` or `args`.").optional(),
    loginPath: text
      .regex(
        /^(?!(?:.*\/)?\.\.?(?:\/|$))[^/~][^/]*(?:\/[^/]+)*$/,
        "Write a path from the agent's home, such as .local/share/opencode/auth.json.",
      )
      .optional(),
  })
  .refine(({ login, loginPath }) => (login === undefined) === (loginPath === undefined), {
    path: ["loginPath"],
    error: "Give both `login` and `loginPath`, which is where in its home the agent looks for that file.",
  });

const openclawSchema = z.strictObject({
  kind: z.literal("openclaw"),
  ...cliAgent,
  model: text,
  login: text
    .optional()
    .refine(
      (login) => login === undefined,
      "OpenClaw keeps logins in a database, not a file. Put a key or token in `env`.",
    ),
});

export const agentSchema = z.discriminatedUnion("kind", [
  z.strictObject({ kind: z.literal("claude"), ...cliAgent }),
  z.strictObject({ kind: z.literal("codex"), ...cliAgent }),
  z.strictObject({ kind: z.literal("gemini"), ...cliAgent }),
  z.strictObject({ kind: z.literal("copilot"), ...cliAgent }),
  acpSchema,
  openclawSchema,
  z.strictObject({ kind: z.literal("command"), ...anyAgent, command: argv }),
]);
export type AgentConfig = z.infer<typeof agentSchema>;
