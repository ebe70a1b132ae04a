import { z } from "zod";
import { tierSchema } from "../../dispatch/model/triage.js";
import type { Prompts } from "../prompts.js";
import { agentSchema } from "./agents.js";
import { budgetsSchema, roles, tiersSchema } from "./crew.js";
import { networkSchema } from "./network.js";
import { channelSchema, peopleSchema } from "./notify.js";
import { schedulesSchema } from "./schedules.js";
import {
  argv,
  baseUrl,
  branchName,
  checkoutFolder,
  credential,
  delay,
  duration,
  environment,
  flag,
  identifier,
  ifPresent,
  period,
  redisUrl,
  size,
  someTexts,
  text,
  texts,
  wholeNumber,
} from "./values.js";
import { planning, type Workflow, workflowsSchema } from "./workflows.js";

export type { AgentConfig } from "./agents.js";

const serverSchema = z.strictObject({
  host: text.default("127.0.0.1"),
  port: wholeNumber(0, 65_535).default(4180),
  publicUrl: baseUrl.optional(),
  token: credential.optional(),
});

const gitHubSchema = z.strictObject({
  /** Without one, every webhook is refused and the sweep alone finds what happens. */
  webhookSecret: credential.optional(),
  token: credential.optional(),
  app: z.strictObject({ id: wholeNumber(1), privateKey: credential }).optional(),
  assignee: text.regex(/^[\w-]+(?:\[bot\])?$/, "Write a GitHub login, without the @.").optional(),
  label: text.default("countersign"),
  stateLabels: flag.default(false),
  apiUrl: baseUrl.default("https://api.github.com"),
  writesPerMinute: wholeNumber(1).default(60),
  writesPerHour: wholeNumber(1).default(450),
});
export type GitHubConfig = z.infer<typeof gitHubSchema>;

const linearSchema = z.strictObject({
  webhookSecret: credential.optional(),
  apiKey: credential.optional(),
  oauth: z.strictObject({ clientId: credential, clientSecret: credential }).optional(),
  /** Names or email addresses. Without it, any member may direct the bot. */
  allow: someTexts.optional(),
  apiUrl: baseUrl.default("https://api.linear.app/graphql"),
});
export type LinearConfig = z.infer<typeof linearSchema>;

const checkSchema = z.preprocess(
  (check) => (typeof check === "string" ? { run: check } : check),
  z.strictObject(
    {
      run: text,
      /** Relative to the checkout. */
      cwd: checkoutFolder.default("."),
      paths: someTexts.optional(),
      /** Paths or globs, relative to `cwd`. */
      junit: someTexts.optional(),
      /** Whether to run it again for the proof. By default, if it seems to run tests. */
      proof: flag.optional(),
      /** False switches the network off for it. */
      network: flag.optional(),
    },
    { error: ({ code }) => (code === "invalid_type" ? "Write a shell command, or { run: … }." : undefined) },
  ),
);
export type CheckConfig = z.infer<typeof checkSchema>;

const repoName = z
  .string()
  .regex(
    /^(?!-|(?:.*\/)?\.\.?(?:\/|$))[\w.-]+(?:\/[\w.-]+)*$/,
    "Name it like acme/api. A URL goes in `url`.",
  );

const repoSchema = z.strictObject({
  url: text.optional(),
  base: branchName.optional(),
  linear: z.strictObject({ teams: texts, projects: texts, labels: texts }).prefault({}),
  setup: text.optional(),
  teardown: text.optional(),
  env: environment,
  setupEnv: environment,
  mounts: texts,
  /** Adds to the one at the top. */
  network: networkSchema,
  protect: texts,
  /** Globs of the documents whose most relevant passages a worker is shown. */
  knowledge: texts,
  /** Whether a person confirms before any work starts: always, or for issues with one of these labels. */
  confirm: z
    .union(
      [flag, z.strictObject({ labels: someTexts })],
      ifPresent("Write true, false or { labels: [risky] }."),
    )
    .default(false),
  ...planning,
  approval: z.enum(["wait", "highlight"]).default("wait"),
  ...roles,
  tiers: tiersSchema,
  tier: tierSchema.optional(),
  tierUp: flag.optional(),
  /** Runs at once, on all nodes together. */
  concurrency: wholeNumber(1).optional(),
  checks: z.record(identifier, checkSchema).prefault({}),
});
export type RepoConfig = z.infer<typeof repoSchema>;

const limitsSchema = z.strictObject({
  reworks: wholeNumber(0).default(2),
  concurrency: wholeNumber(1).default(2),
  checks: wholeNumber(1).default(1),
  retryDelay: delay.prefault("10s"),
  run: duration.prefault("60m"),
  silence: duration.prefault("10m"),
  lease: duration.prefault("15s"),
  sweep: duration.prefault("5m"),
  debounce: delay.prefault("30s"),
  progress: duration.prefault("30s"),
  heartbeat: duration.prefault("10m"),
  followUps: wholeNumber(0).default(5),
  runsPerHour: wholeNumber(1).default(30),
  commentsPerHour: wholeNumber(1).default(40),
  freeDiskMb: wholeNumber(0).default(200),
  memory: size.prefault("8GB"),
  disk: size.prefault("20GB"),
});

const retentionSchema = z.strictObject({
  dispatches: period.prefault("90d"),
  transcripts: period.prefault("14d"),
  checkouts: period.prefault("7d"),
  mirrors: period.prefault("30d"),
});

const sandboxSchema = z.union(
  [z.enum(["auto", "bubblewrap", "off"]), z.strictObject({ wrapper: argv })],
  ifPresent("Write auto, bubblewrap, off or { wrapper: [program, arguments…] }."),
);
export type SandboxConfig = z.infer<typeof sandboxSchema>;

export const settingsSchema = z.strictObject({
  server: serverSchema.prefault({}),
  redis: redisUrl.optional(),
  dataDir: text.default(".countersign"),
  prompts: text.optional(),
  github: gitHubSchema.optional(),
  linear: linearSchema.optional(),
  repos: z.record(repoName, repoSchema.prefault({})).prefault({}),
  agents: z.record(identifier, agentSchema).prefault({}),
  ...roles,
  tiers: tiersSchema,
  tier: tierSchema.default("medium"),
  tierUp: flag.default(false),
  budgets: budgetsSchema,
  workflows: workflowsSchema,
  ...planning,
  schedules: schedulesSchema,
  limits: limitsSchema.prefault({}),
  retention: retentionSchema.prefault({}),
  sandbox: sandboxSchema.default("auto"),
  network: networkSchema,
  notify: z.array(channelSchema).prefault([]),
  people: peopleSchema,
});
/** The file as it was written, with defaults filled in and durations in milliseconds. */
export type Settings = z.infer<typeof settingsSchema>;

/** Settings that agree with each other, with absolute paths, and the App's key as PEM text. */
export interface Config extends Settings {
  templates: Prompts;
  roles: Prompts["roles"];
  /** `workflows` and the shipped ones, ready to run. */
  courses: Record<string, Workflow>;
  /** The file that this was read from. */
  file: string;
  /** Every credential in it, for redaction. */
  secrets: string[];
  /** The files that hold a secret: this one, its `.env`, the App's key and the agents' logins. */
  secretFiles: string[];
  /** For each agent, the keys in the service's own environment that it may sign in with. */
  inheritedKeys: Record<string, string[]>;
}
