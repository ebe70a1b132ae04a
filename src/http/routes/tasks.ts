// Local issues, which have no tracker to be filed or closed on.
import { z } from "zod";
import { repoNamed } from "../../config/repo-names.js";
import { dispatchFiled } from "../../engine/intake/filed.js";
import type { Services } from "../../engine/services.js";
import { dispatchOf, fileTask, issueTextOf, MAX_TASK_LENGTH } from "../../operator/local-issues.js";
import { dispatchViewSchema, viewOf } from "../../operator/views.js";
import { closeIssue } from "../../platforms/local/connect.js";
import { HttpError } from "../errors.js";
import { type App, operation, responses } from "../openapi.js";
import { dispatchParams, NO_DISPATCH, repeatableHeaders, requireDispatch } from "./dispatches.js";

const taskSchema = z.strictObject({
  task: z.string().trim().min(1).max(MAX_TASK_LENGTH).describe("Its first line is the title."),
  repo: z.string().optional().describe("Needed when the config has several."),
  labels: z.array(z.string().min(1).max(100)).max(20).default([]),
});

export function taskRoutes(app: App, services: Services): void {
  const { redis } = services;

  app.post(
    "/api/v1/dispatches",
    operation("createDispatch", "File a task as a local issue, and dispatch it", {
      headers: repeatableHeaders,
      body: taskSchema,
      response: responses(dispatchViewSchema, {
        200: "The dispatch that this key made before.",
        201: "The new dispatch.",
        409: "The key was used for another task.",
      }),
    }),
    async ({ headers, body }, reply) => {
      const task = { ...issueTextOf(body.task), repo: requireRepo(services, body.repo), labels: body.labels };
      const issue = await fileTask(redis, task, headers["idempotency-key"]);
      if (!issue) throw new HttpError(409, "This Idempotency-Key was used for another task. Send a new key.");
      // If an earlier request filed the issue and then failed, repeating it dispatches the issue.
      const isNew = (await dispatchOf(redis, issue)) === null;
      if (isNew) await dispatchFiled(services, issue);
      const dispatch = await dispatchOf(redis, issue);
      if (!dispatch) throw new Error(`${issue.identifier} was filed, and has no dispatch.`);
      void reply.code(isNew ? 201 : 200);
      return viewOf(dispatch);
    },
  );

  app.post(
    "/api/v1/dispatches/:id/close",
    operation("closeIssue", "Close a dispatch's local issue", {
      params: dispatchParams,
      response: responses(z.object({ issue: z.string(), open: z.boolean() }), {
        202: "The issue is closed.",
        404: NO_DISPATCH,
        409: "The issue is on another tracker.",
      }),
    }),
    async ({ params }, reply) => {
      const { issue } = await requireDispatch(redis, params.id);
      if (issue.tracker !== "local")
        throw new HttpError(409, `Close ${issue.identifier} on its own tracker.`);
      await closeIssue(redis, issue.id);
      void reply.code(202);
      return { issue: issue.identifier, open: false };
    },
  );
}

function requireRepo({ config }: Services, wanted: string | undefined): string {
  const names = Object.keys(config.repos);
  const onlyRepo = names.length === 1 ? names[0] : undefined;
  const repo = wanted === undefined ? onlyRepo : repoNamed(config.repos, wanted);
  if (repo === undefined)
    throw new HttpError(400, `repo: Name one of the config's repos: ${names.join(", ") || "it has none"}.`);
  return repo;
}
