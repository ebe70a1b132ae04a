import { once } from "node:events";
import {
  type ClientRequest,
  createServer,
  type IncomingMessage,
  type Server,
  type ServerResponse,
} from "node:http";
import type { Duplex } from "node:stream";
import { pipeline } from "node:stream/promises";
import { messageOf } from "../../common/errors.js";
import { destinationOf, parseDestination } from "../../config/destinations.js";
import { allowLine } from "../../dispatch/model/refused-hosts.js";
import type { HostPort } from "./allow-list.js";
import { HostRefusedError } from "./router.js";
import { endToEnd, openTunnel, startRequest, type UpstreamRoute } from "./upstream.js";

type RouteTo = (target: HostPort, secure: boolean) => Promise<UpstreamRoute>;

const NOT_A_PROXY_REQUEST = "this is a proxy, and the request names no http:// or https:// host";

/** An HTTP proxy with no port: the caller emits its connections. `signal` closes the upstream ones. */
export function createProxy(routeTo: RouteTo, signal: AbortSignal): Server {
  async function forward(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const url = URL.canParse(request.url ?? "") ? new URL(request.url ?? "") : null;
    const target =
      url && /^https?:$/.test(url.protocol) && targetIn(`${url.hostname}:${destinationOf(url).port}`);
    if (!url || !target) throw new Error(NOT_A_PROXY_REQUEST);
    const route = await routeTo(target, url.protocol === "https:");
    const outgoing = await startRequest(route, url, request, signal);
    const answer = await exchange(request, response, outgoing);
    response.writeHead(answer.statusCode ?? 502, endToEnd(answer.headers));
    await pipeline(answer, response);
  }

  async function tunnel({ url = "" }: IncomingMessage, client: Duplex, head: Buffer): Promise<void> {
    const target = targetIn(url);
    if (!target) throw new Error(NOT_A_PROXY_REQUEST);
    const upstream = await openTunnel(await routeTo(target, true), signal, client);
    client.write("HTTP/1.1 200 Connection established\r\n\r\n");
    upstream.write(head);
    splice(client, upstream);
  }

  return createServer({ requestTimeout: 0 }, (request, response) => {
    forward(request, response).catch((error: unknown) => {
      if (response.headersSent) return void response.destroy();
      const { status, reason, body } = errorResponseFor(error);
      response.writeHead(status, reason, { "content-type": "text/plain" }).end(body);
    });
  }).on("connect", (request, client, head) => {
    tunnel(request, client, head).catch((error: unknown) => {
      const { status, reason, body } = errorResponseFor(error);
      const headers = `content-type: text/plain\r\ncontent-length: ${Buffer.byteLength(body)}\r\nconnection: close`;
      client.resume().end(`HTTP/1.1 ${status} ${reason}\r\n${headers}\r\n\r\n${body}`);
    });
  });
}

/** Forwards a request's body and waits for the response headers. Aborts if the client disconnects. */
export async function exchange(
  request: IncomingMessage,
  response: ServerResponse,
  outgoing: ClientRequest,
): Promise<IncomingMessage> {
  // After the headers, errors surface on the response stream.
  outgoing.on("error", () => outgoing.destroy());
  if (response.closed) outgoing.destroy();
  response.once("close", () => outgoing.destroy());
  request.pipe(outgoing);
  const [answer] = (await once(outgoing, "response")) as [IncomingMessage];
  return answer;
}

/** Pipes two connections together. Either may half-close, and an error in one destroys both. */
export function splice(one: Duplex, other: Duplex): void {
  for (const [from, to] of [
    [one, other],
    [other, one],
  ] as const) {
    from.pipe(to);
    const onClose = (): Duplex => (from.readableEnded ? to.end().resume() : to.destroy());
    if (from.destroyed) onClose();
    from.once("close", onClose);
  }
}

function targetIn(authority: string): HostPort | null {
  const { host, prefix, port } = parseDestination(authority) ?? {};
  return host && port && prefix === undefined && !host.startsWith("*") ? { host, port } : null;
}

/** Many clients show only a failed tunnel's status line, so the cause goes there too. */
function errorResponseFor(error: unknown): { status: number; reason: string; body: string } {
  if (!(error instanceof HostRefusedError)) {
    const cause = error instanceof AggregateError ? error.errors.map(messageOf).join(", ") : messageOf(error);
    const reason = `Countersign could not connect: ${cause}`.replace(/[^ -~]/g, " ").slice(0, 300);
    return { status: 502, reason, body: `${reason}\n` };
  }
  const { refused, message } = error;
  const advice =
    refused.entry === null
      ? "It is the service itself, or its store, and no setting allows that."
      : `Do without it, or say that you are blocked. The operator can allow it in countersign.yaml with ${allowLine([refused])}`;
  return { status: 403, reason: `${message} (not in network.allow)`, body: `${message}. ${advice}\n` };
}
