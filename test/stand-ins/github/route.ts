import type { IncomingHttpHeaders } from "node:http";
import type { Activity } from "./activity.js";
import { allows, type Credentials } from "./credentials.js";
import type { Operation } from "./faults.js";
import { found, Refusal, type Reply } from "./replies.js";
import type { Repo, User, World } from "./world.js";

export interface Backend {
  world: World;
  credentials: Credentials;
  activity: Activity;
  tokenLifeMs: number;
}

export interface Call extends Backend {
  method: string;
  url: URL;
  headers: IncomingHttpHeaders;
  params: Record<string, string>;
  body: Buffer;
}

export interface Route {
  operation: Operation;
  /** Matches `METHOD /path?query`. Its named groups become `params`. */
  pattern: RegExp;
  /** Tells GraphQL operations apart. */
  body?: RegExp;
  handle(call: Call): Reply | Promise<Reply>;
}

/** `template` is written as in GitHub's documentation: `GET /repos/{owner}/{repo}`. */
export function route(operation: Operation, template: string, handle: Route["handle"]): Route {
  const pattern = new RegExp(`^${template.replaceAll(/\{(\w+)\}/g, "(?<$1>[^/?]+)")}(?:\\?.*)?$`);
  return { operation, pattern, handle };
}

export function jsonOf(call: Call): unknown {
  try {
    return call.body.length === 0 ? {} : JSON.parse(call.body.toString());
  } catch {
    throw new Refusal(400, "Problems parsing JSON");
  }
}

export function repoOf({ world, params }: Call): Repo {
  return found(world.findRepo(`${params.owner}/${params.repo}`));
}

/** Admits the caller to the repo in the path. One that a token does not cover looks as if it did not exist. */
export function enter(
  call: Call,
  permission: string,
  level: "read" | "write",
  protocol: "api" | "git" = "api",
): { repo: Repo; user: User } {
  const grant = call.credentials.grantFor(call.headers.authorization, protocol);
  const repo = repoOf(call);
  if (!grant.repos.includes(repo)) throw new Refusal(404, "Not Found");
  if (!allows(grant.permissions, permission, level))
    throw new Refusal(403, "Resource not accessible by integration");
  return { repo, user: grant.user };
}
