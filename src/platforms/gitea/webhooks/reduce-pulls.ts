import { z } from "zod";
import { isOurBranch, STATUS_CONTEXT } from "../../forge/names.js";
import { userSchema } from "../names.js";
import type { GiteaPayload } from "./payload.js";

const HEADS = "refs/heads/";
const CHANGES = ["closed", "reopened", "synchronized", "reviewed"];

const inRepo = z.object({ repository: z.object({ id: z.number(), full_name: z.string() }) });
const pushSchema = inRepo.extend({ ref: z.string(), after: z.string() });
const statusSchema = inRepo.extend({ sha: z.string(), state: z.string(), context: z.string() });
const pullEventSchema = inRepo.extend({
  action: z.string(),
  // `label` keeps the branch's name after its deletion, unlike `ref`.
  pull_request: z.object({ number: z.number(), head: z.object({ label: z.string(), repo_id: z.number() }) }),
  /** `ref` is set when the base changes. */
  changes: z.object({ ref: z.unknown().optional() }).nullish(),
  sender: userSchema.nullish(),
});

/** Reduces a webhook that may affect one of our pull requests. Null for any other. */
export function reducePullWebhook(event: string, json: unknown): GiteaPayload | null {
  if (event === "push") return reducePush(json);
  if (event === "status") return reduceStatus(json);
  // Each kind of review is an event of its own, such as `pull_request_rejected`.
  return event.startsWith("pull_request") ? reducePullEvent(json) : null;
}

function reducePullEvent(json: unknown): GiteaPayload | null {
  const webhook = pullEventSchema.safeParse(json).data;
  if (!webhook || !(CHANGES.includes(webhook.action) || webhook.changes?.ref)) return null;
  const { number, head } = webhook.pull_request;
  const { id, full_name: repo } = webhook.repository;
  // Anyone can name a fork's branch like ours.
  if (head.repo_id !== id || !isOurBranch(head.label)) return null;
  const names = [`${repo}#${number}`, `${repo}:${head.label}`];
  return { action: "pull", names, ...(webhook.action === "synchronized" && { pusher: webhook.sender }) };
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
  if (!status || !["failure", "error"].includes(status.state) || status.context === STATUS_CONTEXT)
    return null;
  return { action: "check-failed", repo: status.repository.full_name, commit: status.sha };
}
