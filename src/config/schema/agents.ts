import { z } from "zod";
import { amount, argv, environment, httpUrl, identifier, text, texts, wholeNumber } from "./values.js";

const mcpServerSchema = z.strictObject({ command: argv, env: environment });

/** Dollars for a million tokens. Cached input costs the same as other input unless it has a price of its own. */
const pricesSchema = z.strictObject({ input: amount, cached: amount.optional(), output: amount });
export type Prices = z.infer<typeof pricesSchema>;

/** The tools that a worker may use only once a person has granted them. Each kind names its tools in its own way. */
function askFor(name: RegExp, advice: string): z.ZodOptional<z.ZodArray<z.ZodString>> {
  return z.array(z.string().regex(name, advice)).optional();
}

const anyAgent = {
  ask: z
    .never(
      "This kind of agent does not report the tools that it was denied. Remove `ask`, or use a claude, copilot, acp or command agent.",
    )
    .optional(),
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
    ask: askFor(
      /^(?:read|edit|delete|move|search|execute|fetch|other)$/,
      "Write a kind of tool: read, edit, delete, move, search, execute, fetch or other.",
    ),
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

const claudeSchema = z
  .strictObject({
    kind: z.literal("claude"),
    ...cliAgent,
    ask: askFor(
      /^(?:[A-Z]\w*|mcp__[\w-]+)$/,
      "Write a tool's name with no pattern, such as WebFetch, mcp__docs or mcp__docs__search.",
    ),
  })
  .refine(({ ask, args }) => !ask?.length || !args.some((arg) => /^--settings(?:=|$)/.test(arg)), {
    path: ["ask"],
    error:
      "`ask` reaches the CLI as `--settings`, so that flag in `args` would undo it. Remove one of the two.",
  });

export const agentSchema = z.discriminatedUnion("kind", [
  claudeSchema,
  z.strictObject({ kind: z.literal("codex"), ...cliAgent }),
  z.strictObject({ kind: z.literal("gemini"), ...cliAgent }),
  z.strictObject({
    kind: z.literal("copilot"),
    ...cliAgent,
    ask: askFor(/^(?:shell|write)$/, "Write shell or write."),
  }),
  acpSchema,
  openclawSchema,
  z.strictObject({
    kind: z.literal("command"),
    ...anyAgent,
    command: argv,
    ask: askFor(/^[\w.:-]+$/, "Write a name of letters, digits and _ . : - only."),
  }),
]);
export type AgentConfig = z.infer<typeof agentSchema>;
