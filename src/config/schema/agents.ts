import { z } from "zod";
import { amount, argv, environment, httpUrl, identifier, text, texts, wholeNumber } from "./values.js";

const mcpServerSchema = z.strictObject({
  command: argv.describe("The server's program and its arguments."),
  env: environment.describe("The server's environment variables."),
});

const pricesSchema = z.strictObject({
  input: amount.describe("Dollars for a million input tokens."),
  cached: amount
    .optional()
    .describe("Dollars for a million cached input tokens. Default: the price of `input`."),
  output: amount.describe("Dollars for a million output tokens."),
});
export type Prices = z.infer<typeof pricesSchema>;

function kindOf<Kind extends string>(kind: Kind): z.ZodLiteral<Kind> {
  return z.literal(kind).describe("The agent's CLI or protocol.");
}

const requiredCommand = argv.describe("The program and its arguments. No shell reads them.");

/** Each kind of agent names its tools differently, so each has its own pattern and error message. */
function askFor(name: RegExp, advice: string): z.ZodOptional<z.ZodArray<z.ZodString>> {
  return z
    .array(z.string().regex(name, advice))
    .optional()
    .describe("The tools that a worker may use only after a person grants them.");
}

const anyAgent = {
  ask: z
    .never(
      "This kind of agent does not report the tools that it was denied. Remove `ask`, or use a claude, copilot, acp or command agent.",
    )
    .optional(),
  model: text.optional().describe("A model name or alias. Default: the agent's own."),
  args: z.array(z.string()).prefault([]).describe("Extra arguments for the program."),
  env: environment.describe(
    "The agent's environment variables, such as its key. They override every other source.",
  ),
  mounts: texts.describe("Extra paths that the agent may read in the sandbox."),
  prices: pricesSchema.optional().describe("Used to work out the cost when the agent reports only tokens."),
  concurrency: wholeNumber(1)
    .optional()
    .describe("The most runs of this agent at once, across all nodes. Default: no limit."),
};

const cliAgent = {
  ...anyAgent,
  command: argv
    .optional()
    .describe("The program and its arguments. Default: the CLI's usual name, found on `PATH`."),
  mcp: z
    .record(identifier, mcpServerSchema)
    .prefault({})
    .describe("MCP servers on stdio, by name. They run in the worker's sandbox."),
  login: text
    .optional()
    .describe(
      "The path of a subscription's login file. Each run gets a copy, and refreshed tokens are written back.",
    ),
  baseUrl: httpUrl
    .optional()
    .describe("The URL of another provider or a proxy, in place of the vendor's API."),
};

/** ACP defines neither where an agent keeps its login nor how to set a base URL. */
const acpSchema = z
  .strictObject({
    kind: kindOf("acp"),
    ...cliAgent,
    command: requiredCommand,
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
      .optional()
      .describe("Where the agent looks for its `login` file, relative to its home. Required with `login`."),
  })
  .refine(({ login, loginPath }) => (login === undefined) === (loginPath === undefined), {
    path: ["loginPath"],
    error: "Give both `login` and `loginPath`, which is where in its home the agent looks for that file.",
  });

const openclawSchema = z.strictObject({
  kind: kindOf("openclaw"),
  ...cliAgent,
  model: text.describe("The model as `provider/name`, or the bare name with `baseUrl`."),
  login: z.never("OpenClaw keeps logins in a database, not a file. Put a key or token in `env`.").optional(),
});

const claudeSchema = z
  .strictObject({
    kind: kindOf("claude"),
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
  z.strictObject({ kind: kindOf("codex"), ...cliAgent }),
  z.strictObject({ kind: kindOf("gemini"), ...cliAgent }),
  z.strictObject({
    kind: kindOf("copilot"),
    ...cliAgent,
    ask: askFor(/^(?:shell|write)$/, "Write shell or write."),
  }),
  acpSchema,
  openclawSchema,
  z.strictObject({
    kind: kindOf("command"),
    ...anyAgent,
    command: requiredCommand,
    ask: askFor(/^[\w.:-]+$/, "Write a name of letters, digits and _ . : - only."),
  }),
]);
export type AgentConfig = z.infer<typeof agentSchema>;
