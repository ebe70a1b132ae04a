import { z } from "zod";
import { isOurBranch, STATUS_CONTEXT } from "../../forge/names.js";
import { checkResultPayload, foreignPullPayload } from "../../forge/pull-events.js";
import { isFailure, userSchema } from "../names.js";
import type { PullPayload } from "./payload.js";

const HEADS = "refs/heads/";
const CHANGES = ["closed", "reopened", "synchronize"];
const OFFERS = ["opened", "reopened", "synchronize", "ready_for_review"];
/** GitHub builds each merge group on such a branch, which names the group's last pull request. */
const QUEUE_BRANCH = /^refs\/heads\/gh-readonly-queue\/.+\/pr-(\d+)-\w+$/;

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
const mergeGroupSchema = inRepo.extend({ merge_group: z.object({ head_ref: z.string() }) });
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

/** Reduces a webhook that may affect a pull request or its base. Null for any other. */
export function reducePullWebhook(event: string, json: unknown): PullPayload | null {
  switch (event) {
    case "pull_request": {
      const changes = retargetSchema.safeParse(json).success ? [...CHANGES, "edited"] : CHANGES;
      return (
        reduceForeignPull(json, changes) ?? reducePullEvent(json, changes, ["ready_for_review", "dequeued"])
      );
    }
    case "pull_request_review":
      return reducePullEvent(json, ["submitted"], ["dismissed"]);
    case "pull_request_review_comment":
      return reducePullEvent(json, ["created"]);
    case "push":
      return reducePush(json);
    case "check_run":
      return reduceCheckRun(json);
    case "status":
      return reduceStatus(json);
    case "merge_group": {
      const parsed = mergeGroupSchema.safeParse(json).data;
      return parsed ? onMergeGroup(parsed, parsed.merge_group.head_ref) : null;
    }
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

function reducePullEvent(json: unknown, actions: string[], mergeOnly: string[] = []): PullPayload | null {
  const parsed = pullEventSchema.safeParse(json).data;
  const reduced = parsed && reducePull(parsed.pull_request);
  if (!parsed || !reduced) return null;
  if (mergeOnly.includes(parsed.action)) return { ...reduced, mergeOnly: true };
  if (!actions.includes(parsed.action)) return null;
  return parsed.action === "synchronize" ? { ...reduced, pusher: parsed.sender } : reduced;
}

function reduceForeignPull(json: unknown, changes: string[]): PullPayload | null {
  const parsed = pullEventSchema.safeParse(json).data;
  if (!parsed || reducePull(parsed.pull_request) || ![...OFFERS, ...changes].includes(parsed.action))
    return null;
  const { number, base } = parsed.pull_request;
  return foreignPullPayload(base.repo.full_name, number, OFFERS.includes(parsed.action));
}

/** Any branch that is not ours may be a base. Pushes to ours arrive as `synchronize` instead. */
function reducePush(json: unknown): PullPayload | null {
  const push = pushSchema.safeParse(json).data;
  if (!push || push.deleted || !push.ref.startsWith(HEADS)) return null;
  const branch = push.ref.slice(HEADS.length);
  if (isOurBranch(branch)) return null;
  // An App that does not subscribe to merge groups learns of them this way.
  return (
    onMergeGroup(push, push.ref) ?? { action: "pull", names: [`${push.repository.full_name}:${branch}`] }
  );
}

function reduceCheckRun(json: unknown): PullPayload | null {
  const parsed = checkRunSchema.safeParse(json).data;
  if (parsed?.action !== "completed") return null;
  const { conclusion, check_suite: suite } = parsed.check_run;
  // A job that runs out of time ends as `cancelled`.
  const hasFailed = isFailure(conclusion) || conclusion === "cancelled";
  return checkResultPayload(
    parsed.repository.full_name,
    suite.head_branch ? [suite.head_branch] : [],
    hasFailed,
  );
}

function reduceStatus(json: unknown): PullPayload | null {
  const status = statusSchema.safeParse(json).data;
  if (!status || status.state === "pending" || status.context === STATUS_CONTEXT) return null;
  const branches = status.branches.map(({ name }) => name);
  return checkResultPayload(status.repository.full_name, branches, isFailure(status.state));
}

function onMergeGroup({ repository }: z.infer<typeof inRepo>, ref: string): PullPayload | null {
  const number = QUEUE_BRANCH.exec(ref)?.[1];
  const names = [`${repository.full_name}#${number}`];
  return number ? { action: "pull", names, mergeOnly: true, forHostQueue: true } : null;
}
