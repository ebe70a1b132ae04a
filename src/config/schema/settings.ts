import { z } from "zod";
import { tierSchema } from "../../dispatch/model/triage.js";
import type { PlatformRules } from "../platforms.js";
import type { Prompts } from "../prompts.js";
import { agentSchema } from "./agents.js";
import { networkSchema } from "./network.js";
import { channelSchema, peopleSchemaFor } from "./notify.js";
import { repoName, repoSchema, repoSchemaFor } from "./repo.js";
import { budgetsSchema, examinerSchema, roles, tiersSchema } from "./roles.js";
import { schedulesSchemaFor } from "./schedules.js";
import {
  argv,
  baseUrl,
  credential,
  delay,
  duration,
  flag,
  identifier,
  ifPresent,
  period,
  redisUrl,
  size,
  text,
  wholeNumber,
} from "./values.js";
import { planning, type Workflow, workflowsSchema } from "./workflows.js";

export type { AgentConfig } from "./agents.js";
export type { CheckConfig, RepoConfig } from "./repo.js";

const serverSchema = z.strictObject({
  host: text.default("127.0.0.1").describe("The address to listen on."),
  port: wholeNumber(0, 65_535).default(4180).describe("The port to listen on."),
  publicUrl: baseUrl
    .optional()
    .describe("The URL at which people reach the service. Agent sessions link to its dashboard."),
  token: credential
    .optional()
    .describe("The API's bearer token. Default: one that is generated and kept in Redis."),
});

const limitsSchema = z.strictObject({
  reworks: wholeNumber(0)
    .default(2)
    .describe("How often failed work goes back to the worker. A round has one attempt more than this."),
  concurrency: wholeNumber(1).default(2).describe("The most agent runs at once on one node."),
  checks: wholeNumber(1).default(1).describe("The most check runs at once for each repo on one node."),
  retryDelay: delay
    .prefault("10s")
    .describe("The wait before a failed stage runs again. It doubles each time."),
  run: duration.prefault("60m").describe("The longest that one agent run or check may take."),
  evidence: delay
    .prefault("10m")
    .describe(
      "The time for one audit's knock-outs and probes. Parts of the change that it leaves untried are listed as unproven.",
    ),
  silence: duration
    .prefault("10m")
    .describe(
      "The longest that an agent may print nothing. A git request may stall for a fifth of this, and at least 5s.",
    ),
  lease: duration
    .prefault("15s")
    .describe("A dead node's work moves to another node within about twice this."),
  sweep: duration
    .prefault("5m")
    .describe("How often to look for missed webhooks, lost jobs and a repaired base."),
  debounce: delay
    .prefault("30s")
    .describe(
      "The wait before a pull request is read, so that events that arrive together are handled together.",
    ),
  progress: duration
    .prefault("30s")
    .describe(
      "How often the status shows what is running, and an agent's latest activity. All dispatches on a tracker share 100 such updates in ten minutes.",
    ),
  heartbeat: duration
    .prefault("10m")
    .describe("How long a tracker's agent session may be silent before it is told that work continues."),
  mergeDelay: delay
    .prefault("5m")
    .describe("The time in which a person can say `stop` before a pull request is merged unreviewed."),
  followUps: wholeNumber(0)
    .default(5)
    .describe(
      "How many rounds reviews, failing CI, conflicts and the merge queue may start on one pull request before a person must `retry`.",
    ),
  runsPerHour: wholeNumber(1)
    .default(30)
    .describe("The most agent runs on one issue in an hour. Beyond it, the dispatch is `stuck`."),
  commentsPerHour: wholeNumber(1)
    .default(40)
    .describe("The most comments by the bot on one issue in an hour. Beyond it, comments are delayed."),
  freeDiskMb: wholeNumber(0)
    .default(200)
    .describe("With fewer megabytes free in `dataDir`, a node starts no agents and stops its largest run."),
  memory: size
    .prefault("8GB")
    .describe("The memory for one run: all its processes, and its files in `/tmp` and `/dev/shm`."),
  disk: size.prefault("20GB").describe("The disk space for one run: its checkout, home and temporary files."),
});

const retentionSchema = z.strictObject({
  dispatches: period.prefault("90d").describe("How long a dispatch's details are kept after it ends."),
  transcripts: period.prefault("14d").describe("How long a transcript is kept after its last entry."),
  checkouts: period
    .prefault("7d")
    .describe(
      "How long an agent's home, an install's snapshot, or a checkout left by a crash, is kept after its last use.",
    ),
  mirrors: period.prefault("30d").describe("How long a node keeps a repo's mirror after its last run."),
});

const sandboxSchema = z.union(
  [
    z.enum(["auto", "bubblewrap", "off"]),
    z.strictObject({
      wrapper: argv.describe(
        "Your own program, with its arguments, that is put in front of each run to confine it.",
      ),
    }),
  ],
  ifPresent("Write auto, bubblewrap, off or { wrapper: [program, arguments…] }."),
);
export type SandboxConfig = z.infer<typeof sandboxSchema>;

function reposOf(
  repo: typeof repoSchema,
): z.ZodPrefault<z.ZodRecord<z.ZodString, z.ZodPrefault<typeof repoSchema>>> {
  return z
    .record(repoName, repo.prefault({}))
    .prefault({})
    .describe("The repositories to work on, by name. A repo on a code host is named `owner/name`.");
}

const serviceKeys = {
  server: serverSchema.prefault({}).describe("The HTTP server for webhooks, the API and the dashboard."),
  redis: redisUrl
    .optional()
    .describe(
      "`redis://[:PASSWORD@]HOST:PORT`, `rediss://…` or `unix:///PATH`. Default: an embedded server in `dataDir`.",
    ),
  dataDir: text
    .default(".countersign")
    .describe("The folder for mirrors, checkouts and the embedded Redis. Each node needs its own."),
  prompts: text.optional().describe("The path of a prompts file whose keys replace the shipped ones."),
};

const ownSchema = z.strictObject({
  ...serviceKeys,
  repos: reposOf(repoSchema),
  agents: z
    .record(identifier, agentSchema)
    .prefault({})
    .describe("The agents, under names of your choice. At least one is required."),
  ...roles,
  examiner: examinerSchema,
  tiers: tiersSchema.describe("Agents and models by size of issue."),
  tier: tierSchema.default("medium").describe("The tier of an issue that has no tier label or estimate."),
  tierUp: flag.default(false).describe("Whether each rework moves up one tier."),
  budgets: budgetsSchema.describe("Limits on what agents may spend."),
  workflows: workflowsSchema.describe("Your own workflows, and labels for the shipped ones, by name."),
  ...planning,
  schedules: schedulesSchemaFor([]),
  limits: limitsSchema.prefault({}).describe("Limits on attempts, time and resources."),
  retention: retentionSchema.prefault({}).describe("How long data is kept."),
  sandbox: sandboxSchema
    .default("auto")
    .describe(
      "What confines agents and checks. `auto` uses bubblewrap, or a separate user if that fails and `network` is `open`.",
    ),
  network: networkSchema.describe(
    "What runs may reach besides their model and the package registries. `open` shares the host's network.",
  ),
  notify: z
    .array(channelSchema)
    .prefault([])
    .describe("The channels that are pinged when a dispatch needs a person."),
  people: peopleSchemaFor([]),
});

/** The platforms' own keys are parsed too, but left out of the type: only their platforms read them. */
export function settingsSchemaFor(platforms: PlatformRules[]): typeof ownSchema {
  const sections = platforms.flatMap(({ name, section }) =>
    section ? [[name, section.schema.optional().describe(section.description)] as const] : [],
  );
  // The first spread only puts the keys in the order that the reference lists them in.
  const first = { ...serviceKeys, ...Object.fromEntries(sections) };
  return z.strictObject({
    ...first,
    ...ownSchema.shape,
    repos: reposOf(repoSchemaFor(platforms)),
    schedules: schedulesSchemaFor(platforms),
    people: peopleSchemaFor(platforms),
  });
}

/** The file as it was written, with defaults filled in and durations in milliseconds. */
export type Settings = z.infer<typeof ownSchema>;

/** Settings that have been checked against each other, with absolute paths and the contents of key files. */
export interface Config extends Settings {
  templates: Prompts;
  roles: Prompts["roles"];
  /** `workflows` and the shipped ones, ready to run. */
  resolvedWorkflows: Record<string, Workflow>;
  /** The top-level keys that belong to platforms, whether or not they are set. */
  platformKeys: string[];
  /** The file that this was read from. */
  file: string;
  /** Every credential in the config, for redaction. */
  secrets: string[];
  /** The files that hold a secret: the config file, its `.env`, key files and the agents' logins. */
  secretFiles: string[];
  /** For each agent, the keys in the service's own environment that it may sign in with. */
  inheritedKeys: Record<string, string[]>;
}
