import { createHash } from "node:crypto";
import type { IncomingHttpHeaders, IncomingMessage, ServerResponse } from "node:http";
import { buffer } from "node:stream/consumers";
import { z } from "zod";
import { accountRoutes } from "./account-routes.js";
import { codeRoutes } from "./code-routes.js";
import { commitRoutes } from "./commit-routes.js";
import { Faults, isGit, type Operation, replyFor } from "./faults.js";
import { feedRoutes } from "./feed-routes.js";
import { gitRoutes } from "./git.js";
import { imageRoutes, withHtml } from "./images.js";
import { issueRoutes } from "./issue-routes.js";
import { mergeRoutes } from "./merge-routes.js";
import { Refusal, type Reply } from "./replies.js";
import { reviewRoutes } from "./review-routes.js";
import type { Backend, Call, Route } from "./route.js";
import { setupRoutes } from "./setup-routes.js";
import { threadRoutes } from "./thread-routes.js";
import { sameName } from "./world.js";

export interface LoggedRequest {
  operation: Operation | "unknown";
  method: string;
  path: string;
  headers: IncomingHttpHeaders;
  /** 0 until it is answered. */
  status: number;
  /** It made a comment, a pull request or a status, whether or not the reply said so. */
  created: boolean;
}

const ROUTES = [
  ...accountRoutes,
  ...commitRoutes,
  ...mergeRoutes,
  ...setupRoutes,
  ...reviewRoutes,
  ...threadRoutes,
  ...feedRoutes,
  ...issueRoutes,
  ...codeRoutes,
  ...gitRoutes,
  ...imageRoutes,
];
const API_VERSION = "2022-11-28";

/** Routes requests, logs them, and fails those that it was told to fail. */
export class Front {
  readonly faults = new Faults();
  readonly log: LoggedRequest[] = [];

  constructor(private readonly backend: Backend) {}

  async serve(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const { method = "GET", url: asked = "/", headers } = request;
    const { world } = this.backend;
    const [, name = "", rest = ""] = /^\/repos\/([^/]+\/[^/?]+)(.*)$/.exec(asked) ?? [];
    const moved = world.findRepo(name);
    if (moved && !sameName(moved.fullName, name)) {
      const location = `${world.url}/repositories/${moved.id}${rest}`;
      return send(response, {
        status: method === "GET" ? 301 : 307,
        headers: { location },
        body: { message: "Moved Permanently" },
      });
    }
    const path = asked.replace(
      /^\/repositories\/(\d+)/,
      (_, id) => `/repos/${world.repos.find((repo) => repo.id === Number(id))?.fullName}`,
    );
    const line = `${method} ${path}`;
    const body = await buffer(request);
    const route = ROUTES.find(
      (each) => each.pattern.test(line) && (each.body?.test(body.toString()) ?? true),
    );
    const entry: LoggedRequest = {
      operation: route?.operation ?? "unknown",
      method,
      path,
      headers,
      status: 0,
      created: false,
    };
    this.log.push(entry);

    const groups = Object.entries(route?.pattern.exec(line)?.groups ?? {});
    const params = Object.fromEntries(groups.map(([name, value]) => [name, decodeURIComponent(value)]));
    const url = new URL(path, this.backend.world.url);
    const call = { ...this.backend, method, url, headers, params, body };

    const reply = route ? await this.#answer(route, call, entry) : new Refusal(404, "Not Found").reply;
    if (reply === "disconnect") response.destroy();
    if (typeof reply === "string") return;
    entry.status = reply.status;
    send(response, isGit(entry.operation) ? inPlainText(reply) : reply);
  }

  async #answer(route: Route, call: Call, entry: LoggedRequest): Promise<ReturnType<typeof replyFor>> {
    const fault = this.faults.take(route.operation, call.method);
    if (fault && fault.when !== "after") return replyFor(fault);
    const reply = await run(route, call);
    entry.created = reply.status === 201 && !["create-token", "create-reaction"].includes(route.operation);
    return fault ? replyFor(fault) : reply;
  }
}

async function run(route: Route, call: Call): Promise<Reply> {
  const version = call.headers["x-github-api-version"]?.toString() ?? API_VERSION;
  if (version !== API_VERSION) return new Refusal(400, `API version ${version} is not supported.`).reply;
  try {
    return withEtag(call, withHtml(call, await route.handle(call)));
  } catch (error) {
    if (error instanceof Refusal) return error.reply;
    throw error;
  }
}

/** GitHub gives git its reason as text, which git prints after "remote:". */
function inPlainText(reply: Reply): Reply {
  if (reply.status < 400 || Buffer.isBuffer(reply.body)) return reply;
  const { message } = z.object({ message: z.string() }).parse(reply.body);
  return {
    ...reply,
    headers: { ...reply.headers, "content-type": "text/plain" },
    body: Buffer.from(message),
  };
}

/** An ETag holds for one credential only. */
function withEtag({ method, headers }: Call, reply: Reply): Reply {
  if (method !== "GET" || reply.status !== 200 || Buffer.isBuffer(reply.body)) return reply;
  const body = Buffer.from(JSON.stringify(reply.body));
  const etag = `W/"${createHash("sha1")
    .update(headers.authorization ?? "")
    .update(body)
    .digest("hex")}"`;
  if (headers["if-none-match"] === etag) return { status: 304, headers: { etag } };
  return { status: 200, headers: { ...reply.headers, etag }, body };
}

function send(response: ServerResponse, { status, headers, body }: Reply): void {
  response.writeHead(status, {
    "content-type": "application/json; charset=utf-8",
    date: new Date().toUTCString(),
    // These come with every reply, refusals included.
    "x-ratelimit-limit": "5000",
    "x-ratelimit-remaining": "4999",
    "x-ratelimit-reset": String(Math.ceil(Date.now() / 1000) + 3600),
    ...(status === 401 && { "www-authenticate": 'Basic realm="GitHub"' }),
    ...headers,
  });
  response.end(Buffer.isBuffer(body) ? body : JSON.stringify(body));
}
