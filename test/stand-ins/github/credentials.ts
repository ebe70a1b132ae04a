import { generateKeyPairSync, randomBytes, verify } from "node:crypto";
import { z } from "zod";
import { Refusal } from "./replies.js";
import { APP, type Repo, type User } from "./world.js";

export type Permissions = Record<string, "read" | "write">;

export const APP_PERMISSIONS: Permissions = {
  metadata: "read",
  contents: "write",
  issues: "write",
  pull_requests: "write",
  statuses: "write",
  checks: "read",
  actions: "read",
  merge_queues: "read",
};

export interface Grant {
  user: User;
  repos: Repo[];
  permissions: Permissions;
  expiresAt: number;
}

/** The App's settings, which registering a manifest replaces. */
export interface AppSettings {
  installed: boolean;
  permissions: Permissions;
  events: string[];
  owner?: string;
  webhookUrl?: string;
  webhookSecret?: string;
  /** The one-time code of a registration whose key has not been fetched. */
  code?: string;
}

const claimsSchema = z.object({ iss: z.union([z.string(), z.number()]), iat: z.int(), exp: z.int() });

/** The tokens that are in circulation, and the App's key. */
export class Credentials {
  readonly app: AppSettings = {
    installed: true,
    permissions: APP_PERMISSIONS,
    events: ["issues", "issue_comment"],
  };
  readonly #grants = new Map<string, Grant>();
  #privateKey: string | undefined;

  /** Made on first use, as that takes a moment. */
  privateKey(): string {
    this.#privateKey ??= generateKeyPairSync("rsa", { modulusLength: 2048 })
      .privateKey.export({ type: "pkcs1", format: "pem" })
      .toString();
    return this.#privateKey;
  }

  issue(grant: Grant, personalPrefix = "ghp_"): string {
    const prefix =
      grant.user.type === "Bot" ? `ghs_${APP.id}_${randomBytes(60).toString("base64url")}.` : personalPrefix;
    const token = prefix + randomBytes(18).toString("hex");
    this.#grants.set(token, grant);
    return token;
  }

  expireAll(): void {
    for (const grant of this.#grants.values()) grant.expiresAt = 0;
  }

  /** The API takes `token` and `Bearer`; git takes only `Basic`, with the token as the password. */
  grantFor(authorization: string | undefined, protocol: "api" | "git"): Grant {
    if (!authorization) throw new Refusal(401, "Requires authentication");
    const token =
      protocol === "api" ? /^(?:token|bearer) (.+)$/i.exec(authorization)?.[1] : password(authorization);
    const grant = this.#grants.get(token ?? "");
    if (!grant || grant.expiresAt <= Date.now()) throw new Refusal(401, "Bad credentials");
    return grant;
  }

  checkJwt(authorization: string | undefined): void {
    const [, signed, payload = "", signature = ""] =
      /^bearer ([\w-]+\.([\w-]+))\.([\w-]+)$/i.exec(authorization ?? "") ?? [];
    const key = this.#privateKey;
    if (!signed || !key || !verify("sha256", Buffer.from(signed), key, Buffer.from(signature, "base64url"))) {
      throw new Refusal(401, "A JSON web token could not be decoded");
    }
    const { iss, iat, exp } = claimsSchema.parse(JSON.parse(Buffer.from(payload, "base64url").toString()));
    const now = Date.now() / 1000;
    if (String(iss) !== String(APP.id)) throw new Refusal(404, "Integration not found");
    if (iat > now) throw new Refusal(401, "'Issued at' claim ('iat') is in the future");
    if (exp <= now) throw new Refusal(401, "'Expiration time' claim ('exp') is in the past");
    if (exp > now + 600) throw new Refusal(401, "'Expiration time' claim ('exp') is too far in the future");
  }
}

function password(authorization: string): string | undefined {
  const encoded = /^basic (.+)$/i.exec(authorization)?.[1] ?? "";
  return Buffer.from(encoded, "base64").toString().split(":")[1];
}

export function allows(held: Permissions, permission: string, level: "read" | "write"): boolean {
  return held[permission] === "write" || held[permission] === level;
}
