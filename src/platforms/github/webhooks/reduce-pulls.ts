import { z } from "zod";
import { isOurBranch, STATUS_CONTEXT } from "../../forge/names.js";
import { isFailure, userSchema } from "../names.js";
import type { PullPayload } from "./payload.js";

const HEADS = "refs/heads/";
const CHANGES = ["closed", "reopened", "synchronize"];

export const pullFieldsSchema = z.object({
  number: z.number(),
  // A fork that was deleted is null.
  head: z.object({ ref: z.string(), repo: z.object({ id: z.number() }).nullable() }),
  base: z.object({ repo: z.object({ id: z.number(), full_name: z.string() }) }),
});
const pullEventSchema = z.object({
  action: z.string(),
  pull_request: pullFieldsSchema,
  sender: userSchema.nullish(),
});

const retargetSchema = z.object({ changes: z.object({ base: z.object({}) }) });
const inRepo = z.object({ repository: z.object({ full_name: z.string() }) });
const pushSchema = inRepo.extend({ ref: z.string(), deleted: z.boolean() });
const checkRunSchema = inRepo.extend({
  action: z.string(),
  check_run: z.object({
    conclusion: z.string().nullable(),
    check_suite: z.object({ head_branch: z.string().nullish() }),
  }),
});
const statusSchema = inRepo.extend({
  state: z.string(),
  context: z.string(),
  branches: z.array(z.object({ name: z.string() })),
});

/** Reduces a webhook that may affect one of our pull requests. Null for any other. */
export function reducePullWebhook(event: string, json: unknown): PullPayload | null {
  switch (event) {
    case "pull_request":
      return reducePullEvent(json, retargetSchema.safeParse(json).success ? [...CHANGES, "edited"] : CHANGES);
    case "pull_request_review":
      return reducePullEvent(json, ["submitted"]);
    case "pull_request_review_comment":
      return reducePullEvent(json, ["created"]);
    case "push":
      return reducePush(json);
    case "check_run":
      return reduceCheckRun(json);
    case "status":
      return reduceStatus(json);
    default:
      return null;
  }
}

/** Null for a fork's pull request, because anyone can name a fork's branch like ours. */
export function reducePull({ number, head, base }: z.infer<typeof pullFieldsSchema>): PullPayload | null {
  const { id, full_name: repo } = base.repo;
  if (head.repo?.id !== id || !isOurBranch(head.ref)) return null;
  return { action: "pull", names: [`${repo}#${number}`, `${repo}:${head.ref}`] };
}

function reducePullEvent(json: unknown, actions: string[]): PullPayload | null {
  const parsed = pullEventSchema.safeParse(json).data;
  if (!parsed || !actions.includes(parsed.action)) return null;
  const reduced = reducePull(parsed.pull_request);
  return reduced && parsed.action === "synchronize" ? { ...reduced, pusher: parsed.sender } : reduced;
}

/** Any branch that is not ours may be a base. Pushes to ours arrive as `synchronize` instead. */
function reducePush(json: unknown): PullPayload | null {
  const push = pushSchema.safeParse(json).data;
  if (!push || push.deleted || !push.ref.startsWith(HEADS)) return null;
  const branch = push.ref.slice(HEADS.length);
  return isOurBranch(branch) ? null : onBranches(push, [branch]);
}

function reduceCheckRun(json: unknown): PullPayload | null {
  const parsed = checkRunSchema.safeParse(json).data;
  if (parsed?.action !== "completed") return null;
  const { conclusion } = parsed.check_run;
  // A job that runs out of time ends as `cancelled`.
  if (!isFailure(conclusion) && conclusion !== "cancelled") return null;
  return onBranches(parsed, [parsed.check_run.check_suite.head_branch ?? ""].filter(isOurBranch));
}

function reduceStatus(json: unknown): PullPayload | null {
  const status = statusSchema.safeParse(json).data;
  if (!status || !isFailure(status.state) || status.context === STATUS_CONTEXT) return null;
  return onBranches(status, status.branches.map(({ name }) => name).filter(isOurBranch));
}

function onBranches({ repository }: z.infer<typeof inRepo>, branches: string[]): PullPayload | null {
  if (branches.length === 0) return null;
  return { action: "pull", names: branches.map((branch) => `${repository.full_name}:${branch}`) };
}
