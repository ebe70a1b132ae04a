// Reads the jobs of a repo's GitHub Actions workflows that judge a change.
import { posix } from "node:path";
import { parseDocument } from "yaml";
import { z } from "zod";
import { isMapping } from "../../config/yaml-file.js";
import type { ProjectFiles } from "./files.js";

export interface CiJob {
  source: string;
  steps: { run: string; cwd: string; env: Record<string, string> }[];
  /** Its service containers, and the databases that its actions or its called workflow are named for. */
  servers: { image: string; env: Record<string, string> }[];
  /** The workflow of another repo that it runs in place of steps. */
  calls?: string;
}

/** Stands for an expression whose value only the CI system knows. A command with a `$` is never proposed. */
const UNRESOLVED = "$UNRESOLVED";
/** Gitea and Forgejo take the same syntax, and read only the first of these that has a workflow. */
const FOLDERS = [".forgejo/workflows", ".gitea/workflows", ".github/workflows"];
const SHIPPING = /release|deploy|publish/i;
const SECONDARY =
  /e2e|integration|bench|compat|nightly|downstream|ecosystem|browser|miri|fuzz|cover|example|smoke|docs?\b|msrv|min|old|multiple|canary|wasm|android|deno|bun|edge|lint/i;

const text = z.string().catch("");
const variables = z.record(z.string(), text).catch({});
const defaults = z
  .object({ run: z.object({ "working-directory": z.string() }) })
  .transform(({ run }) => run["working-directory"])
  .catch("");
const stepSchema = z.object({
  run: text,
  uses: text,
  if: text,
  shell: text,
  env: variables,
  "working-directory": text,
  "continue-on-error": text,
});
const jobSchema = z.object({
  "runs-on": text,
  uses: text,
  with: variables,
  environment: z.unknown().optional(),
  strategy: z.object({ matrix: z.record(z.string(), z.unknown()) }).catch({ matrix: {} }),
  services: z.record(z.string(), z.object({ image: text, env: variables })).catch({}),
  env: variables,
  defaults,
  steps: z.array(stepSchema).catch([]),
});
const workflowSchema = z.object({
  on: z.unknown(),
  env: variables,
  defaults,
  jobs: z.record(z.string(), jobSchema),
});
type CiWorkflow = z.infer<typeof workflowSchema>;

/** The likeliest to hold the main test suite come first. */
export function readCiJobs(files: ProjectFiles): { jobs: CiJob[]; unreadable: string[] } {
  const jobs: (CiJob & { rank: number })[] = [];
  const unreadable: string[] = [];
  const workflowsIn = (folder: string): string[] =>
    files.list(folder).filter((name) => /\.ya?ml$/.test(name));
  const folder = FOLDERS.find((one) => workflowsIn(one).length > 0);
  if (folder === undefined) return { jobs, unreadable };
  for (const file of workflowsIn(folder)) {
    const document = parseDocument(files.read(folder, file), {
      schema: "failsafe",
      merge: true,
      logLevel: "error",
    });
    const workflow = document.errors.length > 0 ? undefined : workflowSchema.safeParse(document.toJS()).data;
    if (!workflow) unreadable.push(`${folder}/${file}`);
    if (!workflow || !judgesChanges(file, workflow.on)) continue;
    for (const [id, job] of Object.entries(workflow.jobs)) {
      if (SHIPPING.test(id) || job.environment || /^(?:windows|macos)/i.test(job["runs-on"])) continue;
      const rank = rankOf(posix.parse(file).name) + rankOf(id);
      jobs.push({ source: `${folder}/${file}`, ...resolveJob(workflow, job), rank });
    }
  }
  return { jobs: jobs.toSorted((a, b) => a.rank - b.rank), unreadable };
}

function judgesChanges(file: string, on: unknown): boolean {
  const events = isMapping(on) ? Object.keys(on) : [on].flat();
  if (events.some((event) => event === "pull_request" || event === "merge_group")) return true;
  return !SHIPPING.test(file) && events.some((event) => event === "push" || event === "workflow_call");
}

function rankOf(name: string): number {
  if (/^(?:ci|main|build|(?:run-|unit-?)?tests?|unit)$/i.test(name)) return 0;
  return SECONDARY.test(name) ? 3 : 1;
}

function resolveJob(workflow: CiWorkflow, job: z.infer<typeof jobSchema>): Omit<CiJob, "source"> {
  if (/^[^.]/.test(job.uses)) return resolveCall(job);
  const { include, ...axes } = job.strategy.matrix;
  const [firstIncluded] = [include].flat();
  const firsts = Object.entries(axes).map(([name, values]) => [name, [values].flat()[0]]);
  const matrix: unknown = firsts.length > 0 ? Object.fromEntries(firsts) : firstIncluded;
  const resolve = (written: string, env: object): string =>
    written.replace(/\$\{\{(.*?)\}\}/gs, (_match, expression: string) => {
      const keys = expression.trim().split(".");
      const value = keys.reduce<unknown>((from, key) => (isMapping(from) ? from[key] : undefined), {
        matrix,
        env,
      });
      // A matrix of folders or shards has no one value that stands for the whole.
      const isPart = /shard|package|dir|path|project|module|crate|suite|group/i.test(expression);
      return typeof value === "string" && !value.includes("${{") && !isPart ? value : UNRESOLVED;
    });

  const steps = job.steps
    .filter(
      (step) => step.run && step["continue-on-error"] !== "true" && /^(?:$|(?:ba)?sh\b)/.test(step.shell),
    )
    .filter((step) =>
      /^(?:\$\{\{)?\s*(?:always\(\)|success\(\)|!\s*cancelled\(\))?\s*(?:\}\})?$/.test(step.if),
    )
    .map((step) => {
      const env = { ...workflow.env, ...job.env, ...step.env };
      return {
        run: resolve(step.run, env),
        cwd: posix.join(resolve(step["working-directory"] || job.defaults || workflow.defaults, env), "."),
        // A value from the matrix belongs to one of its rows, such as one version of a database.
        env: Object.fromEntries(
          Object.entries(env).filter(([, value]) => !value.includes("$") || value.includes("://")),
        ),
      };
    });
  const containers = Object.entries(job.services).map(([name, { image, env }]) => {
    const resolved = resolve(image, { ...workflow.env, ...job.env });
    return { image: resolved.startsWith("$") ? name : resolved, env };
  });
  const actions = job.steps.filter(({ uses }) => /postgres|redis/i.test(uses));
  return { steps, servers: [...containers, ...actions.map(({ uses }) => ({ image: uses, env: {} }))] };
}

/** Another repo's workflow cannot be read, so only its file name and the names of its inputs show what it starts. */
function resolveCall({ uses, with: inputs }: z.infer<typeof jobSchema>): Omit<CiJob, "source"> {
  const calls = uses.replace(/@.*/, "");
  const names = [posix.basename(calls), ...Object.keys(inputs).filter((name) => inputs[name] !== "false")];
  const words = names.flatMap((name) => name.toLowerCase().split(/[^a-z]+/));
  const servers = Object.entries({ postgres: /^(?:pg|postgres(?:ql)?)$/, redis: /^(?:redis|valkey)$/ })
    .filter(([, pattern]) => words.some((word) => pattern.test(word)))
    .map(([image]) => ({ image, env: {} }));
  return { steps: [], servers, calls };
}
