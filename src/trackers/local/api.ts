import { z } from "zod";
import type { Dispatch } from "../../dispatch/dispatch.js";
import type { Node } from "../../engine/node.js";
import { dispatchFiled } from "../../engine/operator.js";
import { HttpError, parseInput } from "../../http/errors.js";
import { dispatchOf, fileTask, issueTextOf, MAX_TASK_LENGTH } from "./desk.js";

const bodySchema = z.strictObject({
  task: z.string().trim().min(1).max(MAX_TASK_LENGTH),
  repo: z.string().optional(),
  labels: z.array(z.string().min(1).max(100)).max(20).default([]),
});
const headersSchema = z.object({ "idempotency-key": z.string().min(1).max(255).optional() });

/** `POST /api/v1/dispatches`. Sending it again also finishes a request that was cut short. */
export async function postTask(
  node: Node,
  request: { body: unknown; headers: unknown },
): Promise<{ dispatch: Dispatch; created: boolean }> {
  const { task, labels, repo: wanted } = parseInput(bodySchema, request.body);
  const key = parseInput(headersSchema, request.headers)["idempotency-key"];
  const names = Object.keys(node.config.repos);
  const repo = names.find((name) =>
    wanted === undefined ? names.length === 1 : name.toLowerCase() === wanted.toLowerCase(),
  );
  if (repo === undefined)
    throw new HttpError(400, `repo: Name one of the config's repos: ${names.join(", ") || "it has none"}.`);

  const issue = await fileTask(node.redis, { ...issueTextOf(task), repo, labels }, key);
  if (!issue) throw new HttpError(409, "This Idempotency-Key was used for another task. Send a new key.");
  const created = (await dispatchOf(node.redis, issue)) === null;
  if (created) await dispatchFiled(node, issue);
  const dispatch = await dispatchOf(node.redis, issue);
  if (!dispatch) throw new Error(`${issue.identifier} was filed, and has no dispatch.`);
  return { dispatch, created };
}
