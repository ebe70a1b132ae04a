import { z } from "zod";
import { isOurBranch, STATUS_CONTEXT } from "../../forge/names.js";
import { foreignPullPayload } from "../../forge/pull-events.js";
import { userSchema } from "../names.js";
import { splitTitle } from "../pulls/ensure.js";
import type { GiteaPayload } from "./payload.js";

const HEADS = "refs/heads/";
const CHANGES = ["closed", "reopened", "synchronized", "reviewed"];
const OFFERS = ["opened", "reopened", "synchronized"];

const inRepo = z.object({ repository: z.object({ id: z.number(), full_name: z.string() }) });
const pushSchema = inRepo.extend({ ref: z.string(), after: z.string() });
const statusSchema = inRepo.extend({ sha: z.string(), state: z.string(), context: z.string() });
const pullEventSchema = inRepo.extend({
  action: z.string(),
  // `label` keeps the branch's name after its deletion, unlike `ref`.
  pull_request: z.object({
    number: z.number(),
    title: z.string(),
    head: z.object({ label: z.string(), repo_id: z.number() }),
  }),
  /** `ref` is set when the base changes. */
  changes: z
    .object({ ref: z.unknown().optional(), title: z.object({ from: z.string() }).nullish() })
    .nullish(),
  sender: userSchema.nullish(),
});

/** Reduces a webhook that may affect a pull request or its base. Null for any other. */
export function reducePullWebhook(event: string, json: unknown): GiteaPayload | null {
  if (event === "push") return reducePush(json);
  if (event === "status") return reduceStatus(json);
  // Each kind of review is an event of its own, such as `pull_request_rejected`.
  return event.startsWith("pull_request") ? reducePullEvent(json) : null;
}

function reducePullEvent(json: unknown): GiteaPayload | null {
  const webhook = pullEventSchema.safeParse(json).data;
  if (!webhook) return null;
  const { action, changes, sender } = webhook;
  const { number, title, head } = webhook.pull_request;
  const { id, full_name: repo } = webhook.repository;
  const isChanged = CHANGES.includes(action) || Boolean(changes?.ref);
  const isMarkedReady =
    splitTitle(changes?.title?.from ?? "").prefix !== "" && splitTitle(title).prefix === "";
  if (head.repo_id !== id || !isOurBranch(head.label)) {
    const isOffered = OFFERS.includes(action) || isMarkedReady;
    return isOffered || (isChanged && action !== "reviewed")
      ? foreignPullPayload(repo, number, isOffered)
      : null;
  }
  const names = [`${repo}#${number}`, `${repo}:${head.label}`];
  if (!isChanged) return isMarkedReady ? { action: "pull", names, mergeOnly: true } : null;
  return { action: "pull", names, ...(action === "synchronized" && { pusher: sender }) };
}

/** Any branch that is not ours may be a base. Pushes to ours arrive as `synchronized` instead. */
function reducePush(json: unknown): GiteaPayload | null {
  const push = pushSchema.safeParse(json).data;
  if (!push?.ref.startsWith(HEADS) || /^0+$/.test(push.after)) return null;
  const branch = push.ref.slice(HEADS.length);
  return isOurBranch(branch) ? null : { action: "pull", names: [`${push.repository.full_name}:${branch}`] };
}

function reduceStatus(json: unknown): GiteaPayload | null {
  const status = statusSchema.safeParse(json).data;
  if (!status || status.state === "pending" || status.context === STATUS_CONTEXT) return null;
  const action = ["failure", "error"].includes(status.state) ? "check-failed" : "check-passed";
  return { action, repo: status.repository.full_name, commit: status.sha };
}
