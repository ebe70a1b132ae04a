import { randomBytes } from "node:crypto";
import { z } from "zod";
import { found, parseInput, Refusal, type Reply } from "./replies.js";
import { type Call, enter, route } from "./route.js";
import { appJson, userJson } from "./shapes.js";

/** The permission without which an App cannot subscribe to an event. */
const PERMISSION_FOR: Record<string, string> = {
  issues: "issues",
  issue_comment: "issues",
  pull_request: "pull_requests",
  pull_request_review: "pull_requests",
  pull_request_review_comment: "pull_requests",
  merge_group: "merge_queues",
  push: "contents",
  check_run: "checks",
  status: "statuses",
};

const manifestSchema = z
  .strictObject({
    url: z.url(),
    name: z.string().max(34).optional(),
    hook_attributes: z.object({ url: z.url() }).optional(),
    redirect_url: z.url(),
    public: z.boolean().optional(),
    default_permissions: z.record(z.string(), z.enum(["read", "write"])).default({}),
    default_events: z.array(z.string()).default([]),
  })
  .refine((app) =>
    app.default_events.every((event) => (PERMISSION_FOR[event] ?? "") in app.default_permissions),
  );

export const setupRoutes = [
  route("read-user", "GET /users/{login}", ({ world, params }) => ({
    status: 200,
    body: userJson(world.url, found(world.findUser(params.login ?? ""))),
  })),

  route("read-permission", "GET /repos/{owner}/{repo}/assignees/{login}", (call) => {
    enter(call, "issues", "read");
    const user = found(call.world.findUser(call.params.login ?? ""));
    if (user.type !== "User" || user.role === "read") throw new Refusal(404, "Not Found");
    return { status: 204, body: Buffer.alloc(0) };
  }),

  route("register-app", "POST /settings/apps/new", register),
  route("register-app", "POST /organizations/{org}/settings/apps/new", register),

  route("convert-manifest", "POST /app-manifests/{code}/conversions", ({ credentials, world, params }) => {
    const { app } = credentials;
    if (params.code !== app.code) throw new Refusal(404, "Not Found");
    app.code = undefined;
    const secrets = {
      pem: credentials.privateKey(),
      webhook_secret: app.webhookUrl ? app.webhookSecret : null,
      client_id: "Iv1.stand-in",
      client_secret: randomBytes(20).toString("hex"),
    };
    const shown = appJson(world.url, world.repo().owner, app.permissions);
    return { status: 201, body: { ...shown, events: app.events, ...secrets } };
  }),
];

/** The browser's form, and the person's click on "Create". */
function register({ credentials, world, params, body, url }: Call): Reply {
  if (params.org && world.findUser(params.org)?.type !== "Organization") throw new Refusal(404, "Not Found");
  const manifest = parseInput(
    manifestSchema,
    JSON.parse(new URLSearchParams(body.toString()).get("manifest") ?? "{}"),
  );
  const code = randomBytes(20).toString("hex");
  Object.assign(credentials.app, {
    code,
    installed: false,
    owner: params.org ?? "maintainer",
    permissions: manifest.default_permissions,
    events: manifest.default_events,
    webhookUrl: manifest.hook_attributes?.url,
  });
  const back = new URLSearchParams({ code, state: url.searchParams.get("state") ?? "" });
  return {
    status: 302,
    headers: { location: `${manifest.redirect_url}?${back.toString()}` },
    body: Buffer.alloc(0),
  };
}
