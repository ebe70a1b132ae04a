import { z } from "zod";
import { PermanentError, RateLimitError } from "../../common/errors.js";
import type { Channel, Ping } from "./channel.js";

const TIMEOUT_MS = 15_000;
const DEFAULT_WAIT_MS = 30_000;
const SHORTEST_WAIT_MS = 1000;
const LONGEST_WAIT_MS = 3_600_000;

const networkErrorSchema = z.object({ cause: z.object({ code: z.string() }) });

interface ChannelEndpoint {
  /** The name to use in errors, since the URL is a secret. */
  name: string;
  url: string;
  /** The config keys to name after a permanent failure. By default, `url`. */
  check?: string;
  /** By default, any status below 500. */
  isPermanent?(status: number): boolean;
}

export function jsonChannel(
  endpoint: ChannelEndpoint,
  bodyFor: (ping: Ping, mentions: string[]) => object,
): Channel {
  return {
    send: (ping, mentions, signal) =>
      post(endpoint, { body: JSON.stringify(bodyFor(ping, mentions)) }, signal),
  };
}

/** Posts JSON once. Only 2xx is success, and a redirect is not followed. */
export async function post(
  endpoint: ChannelEndpoint,
  request: { body: string; headers?: Record<string, string> },
  signal: AbortSignal,
): Promise<void> {
  const timeout = new AbortController();
  // Not AbortSignal.timeout: inside AbortSignal.any, Node 20 may collect it before it fires.
  const timer = setTimeout(() => timeout.abort(), TIMEOUT_MS);
  let response: Response;
  let reply: string;
  try {
    response = await fetch(endpoint.url, {
      method: "POST",
      headers: { "content-type": "application/json", "user-agent": "countersign", ...request.headers },
      body: request.body,
      redirect: "manual",
      signal: AbortSignal.any([signal, timeout.signal]),
    });
    if (response.ok) return await response.body?.cancel();
    reply = await readStart(response);
  } catch (error) {
    signal.throwIfAborted();
    if (timeout.signal.aborted)
      throw new Error(`${endpoint.name} did not answer within ${TIMEOUT_MS / 1000}s.`);
    // The original may quote the URL, so only its code is passed on.
    const cause = networkErrorSchema.safeParse(error).data?.cause.code ?? "network error";
    throw new Error(`${endpoint.name} could not be reached (${cause}).`);
  } finally {
    clearTimeout(timer);
  }
  throw errorFor(endpoint, response, reply);
}

async function readStart(response: Response): Promise<string> {
  for await (const chunk of response.body?.pipeThrough(new TextDecoderStream()) ?? []) return chunk;
  return "";
}

function errorFor(endpoint: ChannelEndpoint, { status, headers }: Response, reply: string): Error {
  // A word such as `no_service`. A longer reply is left out, because error pages echo the URL.
  const code = /^[a-z_]{1,40}$/.exec(reply)?.[0];
  const message = `${endpoint.name} answered ${status}${code ? ` (${code})` : ""}.`;
  if (status === 429) {
    // Discord and Telegram give the wait in the body.
    const hinted = /"retry_after"\s*:\s*([\d.]+)/.exec(reply)?.[1];
    return new RateLimitError(message, waitMs(hinted ?? headers.get("retry-after") ?? ""));
  }
  if (endpoint.isPermanent?.(status) ?? status < 500)
    return new PermanentError(`${message} Check its ${endpoint.check ?? "`url`"} under \`notify\`.`);
  return new Error(message);
}

/** The header holds seconds or a date. */
function waitMs(retryAfter: string): number {
  const ms = /^[\d.]+$/.test(retryAfter) ? Number(retryAfter) * 1000 : Date.parse(retryAfter) - Date.now();
  return Number.isNaN(ms)
    ? DEFAULT_WAIT_MS
    : Math.min(Math.max(Math.ceil(ms), SHORTEST_WAIT_MS), LONGEST_WAIT_MS);
}
