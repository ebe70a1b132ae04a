import { z } from "zod";
import { tierSchema } from "../../dispatch/model/triage.js";
import { NO_HOST, type PlatformRules } from "../platforms.js";
import { networkSchema } from "./network.js";
import { examinerSchema, roles, tiersSchema } from "./roles.js";
import {
  branchName,
  checkoutFolder,
  environment,
  flag,
  identifier,
  ifPresent,
  someTexts,
  text,
  texts,
  wholeNumber,
} from "./values.js";
import { planning } from "./workflows.js";

const checkSchema = z.preprocess(
  (check) => (typeof check === "string" ? { run: check } : check),
  z.strictObject(
    {
      run: text.describe("The shell command."),
      cwd: checkoutFolder.default(".").describe("The folder in the checkout to run it in."),
      paths: someTexts
        .optional()
        .describe("Globs. The check runs only if a matching path has changed. Default: any change."),
      junit: someTexts
        .optional()
        .describe("Paths or globs, from `cwd`, of the JUnit reports that the command writes."),
      focus: text
        .includes("{files}", "Put {files} where the test files go, as in `npx vitest run {files}`.")
        .optional()
        .describe("A shell command that runs only the test files in `{files}`, and writes the same report."),
      proof: flag
        .optional()
        .describe(
          "Whether the check runs again for the proof. Default: yes if it has `junit`, or its name or command suggests tests.",
        ),
      network: flag
        .optional()
        .describe("With `false`, the check has no network. That needs bubblewrap or a wrapper."),
    },
    { error: ({ code }) => (code === "invalid_type" ? "Write a shell command, or { run: … }." : undefined) },
  ),
);
export type CheckConfig = z.infer<typeof checkSchema>;

const installSchema = z.preprocess(
  (install) => (typeof install === "string" ? { run: install } : install),
  z.strictObject(
    {
      run: text.describe("The shell command."),
      files: someTexts
        .optional()
        .describe("Globs of the files that it depends on. Default: the repo's manifests and lockfiles."),
    },
    { error: ({ code }) => (code === "invalid_type" ? "Write a shell command, or { run: … }." : undefined) },
  ),
);

const serviceSchema = z.union(
  [
    z.enum(["postgres", "redis"]),
    z.strictObject({
      run: text.describe("The shell command that starts the service, and stays in the foreground."),
      ready: text.describe("A shell command that succeeds once the service can be used."),
    }),
  ],
  ifPresent("Write postgres, redis, or { run: …, ready: … }."),
);

export const repoName = z
  .string()
  .regex(
    /^(?!-|(?:.*\/)?\.\.?(?:\/|$))[\w.-]+(?:\/[\w.-]+)*$/,
    "Name it like acme/api. A URL goes in `url`.",
  );

export const repoSchema = z.strictObject({
  host: text.optional(),
  url: text.optional().describe("Any git URL or path. Required without a code host."),
  base: branchName
    .optional()
    .describe(
      "The branch that work starts from and pull requests target. Default: the remote's default branch.",
    ),
  install: installSchema
    .optional()
    .describe(
      "A shell command that installs dependencies, such as `npm ci`. Its result is kept, and copied into each checkout.",
    ),
  services: z
    .record(identifier, serviceSchema)
    .prefault({})
    .describe("Servers that the tests need, by name. Each checkout gets fresh ones, before `setup`."),
  setup: text
    .optional()
    .describe("A shell command that runs before the worker and before the checks, such as `npm run build`."),
  teardown: text.optional().describe("A shell command that cleans up after the worker and the checks."),
  env: environment.describe("Environment variables for the setup, the checks and the worker."),
  setupEnv: environment.describe(
    "Secrets for `install` and `setup`, such as a registry token. Code that a worker has changed gets them only after an approval.",
  ),
  mounts: texts.describe("Paths outside the checkout that runs may read. Each must exist."),
  network: networkSchema.describe("Hosts to add to the top level's, or `open` for this repo."),
  protect: texts.describe("Globs of extra paths that may change only with a person's approval."),
  knowledge: texts.describe("Globs of documents whose most relevant passages are shown to the worker."),
  confirm: z
    .union(
      [
        flag,
        z.strictObject({ labels: someTexts.describe("The labels of the issues that need confirming.") }),
      ],
      ifPresent("Write true, false or { labels: [risky] }."),
    )
    .default(false)
    .describe(
      "Whether a person must `approve` before any work starts: always, or for issues with certain labels.",
    ),
  commits: z
    .strictObject({
      author: text
        .regex(/^[^<>\s][^<>\n]* <[^<>\s@]+@[^<>\s]+>$/, "Write it as `Name <address>`.")
        .optional()
        .describe("The author of commits, as `Name <address>`. Default: the bot's own account."),
      signoff: flag
        .optional()
        .describe("Whether commits are signed off. Default: yes if the repo asks for a DCO."),
      signingKey: text
        .optional()
        .describe("The path of an SSH private key that signs commits: Ed25519 or RSA, with no passphrase."),
    })
    .prefault({})
    .describe("How commits are made."),
  pullRequests: z
    .strictObject({
      reviewers: z
        .array(text.regex(/^[\w.-]+(?:\[bot\]|\/[\w.-]+)?$/, "must be a login or org/team, without @"))
        .optional()
        .describe(
          "The people and teams (`org/team`) to ask for a review. Default: whoever dispatched the issue.",
        ),
      ignoreChecks: texts.describe(
        "Globs of the names of CI checks whose failures start no round. Only `*` and `?` are special.",
      ),
      audit: z
        .enum(["asked", "all", "never"])
        .default("asked")
        .describe(
          "Which of other people's pull requests are audited. One from a fork is audited only when asked.",
        ),
    })
    .prefault({})
    .describe("How pull requests are handled."),
  merge: z
    .enum(["never", "approved", "proven"])
    .default("never")
    .describe(
      "Which passed pull requests are merged without the `merge` command: those that a person approves, or `proven` ones too.",
    ),
  ...planning,
  approval: z
    .enum(["wait", "highlight"])
    .default("wait")
    .describe(
      "For a finding that needs a person: `wait` for `approve`, or `highlight` it and deliver. A private key always waits.",
    ),
  ...roles,
  examiner: examinerSchema,
  tiers: tiersSchema.describe("Agents and models by size of issue, for this repo."),
  tier: tierSchema.optional().describe("The default tier for this repo. Default: the top level's."),
  tierUp: flag
    .optional()
    .describe("Whether each rework moves up one tier, for this repo. Default: the top level's."),
  concurrency: wholeNumber(1)
    .optional()
    .describe("The most worker runs and audits at once for this repo, across all nodes. Default: no limit."),
  checks: z
    .record(identifier, checkSchema)
    .prefault({})
    .describe(
      "The checks that must pass, by name, in the order in which they run. Each is a shell command or a map. None may be named `setup`.",
    ),
});
export type RepoConfig = z.infer<typeof repoSchema>;

/** Adds the keys that depend on which platforms there are. */
export function repoSchemaFor(platforms: PlatformRules[]): typeof repoSchema {
  const hosts = platforms.filter(({ hostsRepos }) => hostsRepos).map(({ name }) => name);
  const routes = platforms.flatMap(({ name, section }) =>
    section?.route ? [[name, section.route.schema] as const] : [],
  );
  const host: typeof repoSchema.shape.host = text
    .refine((name) => [...hosts, NO_HOST].includes(name), `Write ${hosts.join(", ")} or ${NO_HOST}.`)
    .optional()
    .describe(
      `Where its pull requests go: ${hosts.map((name) => `\`${name}\``).join(", ")}, or \`${NO_HOST}\` for branches alone. Needed only if several are set up.`,
    );
  return z.strictObject({ ...repoSchema.shape, host, ...Object.fromEntries(routes) });
}
