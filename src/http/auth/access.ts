// Who may use the API: whoever has the token, or a browser that has signed in with it.
import { createHash, createHmac, randomBytes, timingSafeEqual } from "node:crypto";
import type { FastifyReply, FastifyRequest } from "fastify";
import type { Services } from "../../engine/services.js";
import { keys } from "../../store/keys.js";
import { HttpError } from "../errors.js";
import { createThrottle } from "./throttle.js";

const COOKIE = "countersign_session";
const SESSION_IN_COOKIES = new RegExp(`(?:^|;\\s*)${COOKIE}=([\\w-]{43})(?:;|$)`);
const SESSION_SECONDS = 7 * 24 * 60 * 60;

export interface Access {
  /** An `onRequest` hook that rejects a request with neither the token nor a session. */
  guard(this: void, request: FastifyRequest, reply: FastifyReply): Promise<void>;
  /** Whether a long-lived request that passed `guard` is still authorised. */
  isSignedIn(request: FastifyRequest): Promise<boolean>;
  /** Sets the cookie, and gives the session's CSRF token. */
  signIn(offered: string, request: FastifyRequest, reply: FastifyReply): Promise<string>;
  signOut(request: FastifyRequest, reply: FastifyReply): Promise<void>;
}

export function createAccess(services: Services, token: string): Access {
  const { redis } = services;
  const { publicUrl } = services.config.server;
  const throttle = createThrottle(services);
  const passedByToken = new WeakSet<FastifyRequest>();
  const sign = (purpose: string, session: string): string =>
    createHmac("sha256", token).update(`${purpose}:${session}`).digest("base64url");
  // The key is signed with the token, so Redis holds no usable cookie, and a new token ends every session.
  const keyOf = (session: string): string => keys.session(sign("key", session));
  const csrfTokenOf = (request: FastifyRequest): string => sign("csrf", sessionOf(request));

  /** Every token comparison goes through here, so that each wrong guess is throttled. */
  async function isToken(offered: string, request: FastifyRequest, reply: FastifyReply): Promise<boolean> {
    const isRight = isSame(offered, token);
    const digest = sign("guess", offered);
    await throttle(request, reply, isRight ? null : digest);
    return isRight;
  }

  async function hasSession(request: FastifyRequest): Promise<boolean> {
    const session = sessionOf(request);
    return session !== "" && (await redis.exists(keyOf(session))) === 1;
  }

  function setCookie(request: FastifyRequest, reply: FastifyReply, value: string, seconds: number): void {
    const secure = isBehindHttps(request, publicUrl) ? "; Secure" : "";
    void reply.header(
      "set-cookie",
      `${COOKIE}=${value}; Path=/; Max-Age=${seconds}; HttpOnly; SameSite=Strict${secure}`,
    );
  }

  return {
    isSignedIn: async (request) => passedByToken.has(request) || hasSession(request),
    async guard(request, reply) {
      void reply.headers({ "cache-control": "no-store", "x-content-type-options": "nosniff" });
      // The session comes first, so that the throttle never reaches a browser that is signed in.
      const signedIn = await hasSession(request);
      // SameSite lets in pages on another port or subdomain, so a write also needs the CSRF token.
      const reads = request.method === "GET" || request.method === "HEAD";
      if (signedIn && (reads || isSame(String(request.headers["x-csrf-token"]), csrfTokenOf(request))))
        return;
      const offered = /^Bearer (.+)$/i.exec(request.headers.authorization ?? "")?.[1];
      if (offered !== undefined && (await isToken(offered, request, reply))) {
        passedByToken.add(request);
        return;
      }
      if (signedIn) throw new HttpError(403, "The request lacks this session's X-CSRF-Token. Sign in again.");
      void reply.header("www-authenticate", "Bearer");
      throw new HttpError(401, "Send `Authorization: Bearer TOKEN`. `countersign token` prints the token.");
    },
    async signIn(offered, request, reply) {
      if (!(await isToken(offered, request, reply)))
        throw new HttpError(401, "That is not the token. `countersign token` prints it.");
      const session = randomBytes(32).toString("base64url");
      await redis.set(keyOf(session), "", "EX", SESSION_SECONDS);
      setCookie(request, reply, session, SESSION_SECONDS);
      return sign("csrf", session);
    },
    async signOut(request, reply) {
      await redis.del(keyOf(sessionOf(request)));
      setCookie(request, reply, "", 0);
    },
  };
}

function sessionOf({ headers }: FastifyRequest): string {
  return SESSION_IN_COOKIES.exec(headers.cookie ?? "")?.[1] ?? "";
}

/** The service itself speaks only HTTP. A client that lies about this only makes its own cookie stricter. */
function isBehindHttps({ headers }: FastifyRequest, publicUrl = ""): boolean {
  const isPublic = publicUrl.startsWith("https:") && new URL(publicUrl).host === headers.host;
  return (
    isPublic ||
    [headers.origin, headers["x-forwarded-proto"]].some((said) => String(said).startsWith("https"))
  );
}

/** Compares in constant time. Hashing first gives both sides the same length. */
function isSame(offered: string, expected: string): boolean {
  const digest = (text: string): Buffer => createHash("sha256").update(text).digest();
  return timingSafeEqual(digest(offered), digest(expected));
}
