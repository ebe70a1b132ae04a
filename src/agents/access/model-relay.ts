import { once, setMaxListeners } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { pipeline } from "node:stream/promises";
import { messageOf } from "../../common/errors.js";
import { destinationOf } from "../../config/destinations.js";
import { exchange } from "../../sandbox/network/proxy.js";
import { endToEnd, MOST_CONNECTIONS, proxyFor, startRequest } from "../../sandbox/network/upstream.js";
import { createRedactor } from "../../secrets/redact.js";
import type { Environment } from "../cli/program.js";

/** The real key goes only in these headers, since a provider may echo others in an error. */
const KEY_HEADERS = ["authorization", "x-api-key", "x-goog-api-key", "api-key"];
/** Only model calls are allowed: a key can often do more, such as store files. */
const VERSION = String.raw`(?:/openai(?:/deployments/[\w.-]+)?)?(?:/v\d\w*)?`;
const MODEL_CALLS = [
  "messages(?:/count_tokens)?",
  "responses(?:/compact|/input_tokens)?",
  "chat/completions",
  String.raw`models/[\w./-]+:(?:generateContent|streamGenerateContent|countTokens)`,
];
const MODEL_REQUESTS = new RegExp(
  String.raw`^(?:POST ${VERSION}/(?:${MODEL_CALLS.join("|")})|GET ${VERSION}/models(?:/[\w.-]+)?)$`,
);
const MAX_ERROR_BYTES = 1024 * 1024;

interface ModelEndpoint {
  url: string;
  /** Real keys, by placeholder. */
  keys: ReadonlyMap<string, string>;
  /** Added to each request. They may be secrets too. */
  headers: Readonly<Record<string, string>>;
  /** Extra requests to allow besides model calls, matched as `METHOD /path`. */
  alsoAllowed?: RegExp;
  /** The variables that may name the operator's proxy. */
  env: Environment;
}

export interface ModelRelay {
  /** The loopback URL that replaces the endpoint's. */
  url: string;
  close(): void;
}

/** Forwards requests that carry a placeholder to one endpoint, substituting the real key. */
export async function openModelRelay(endpoint: ModelEndpoint): Promise<ModelRelay> {
  const base = new URL(endpoint.url);
  const root = base.pathname.replace(/\/$/, "");
  const redact = createRedactor([...endpoint.keys.values(), ...Object.values(endpoint.headers)]);
  const closed = new AbortController();
  setMaxListeners(0, closed.signal);

  function realKeyHeaders({ headers }: IncomingMessage): Record<string, string> {
    const swapped = KEY_HEADERS.flatMap((name) => {
      const [, scheme = "", offered = ""] = /^(\w+ )?(\S+)$/.exec(String(headers[name])) ?? [];
      const key = endpoint.keys.get(offered);
      return key === undefined ? [] : [[name, `${scheme}${key.trim()}`] as const];
    });
    return Object.fromEntries(swapped);
  }

  async function relay(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const keys = realKeyHeaders(request);
    if (Object.keys(keys).length === 0) return sendError(response, 401, "This needs the run's own key.");
    const { pathname, searchParams } = new URL(request.url ?? "", "http://relay");
    const line = `${request.method} ${pathname}`;
    if (!MODEL_REQUESTS.test(line) && !endpoint.alsoAllowed?.test(line))
      return sendError(response, 404, "Only requests to the model are passed on.");
    const url = new URL(base);
    url.pathname = `${root}${pathname}`;
    for (const [name, value] of searchParams) url.searchParams.append(name, value);

    const target = destinationOf(url);
    const proxy = proxyFor(target, url.protocol === "https:", endpoint.env);
    const route = { ...target, addresses: [], proxy };
    const headers = { ...request.headers, ...keys, ...endpoint.headers, "accept-encoding": "identity" };
    const outgoing = await startRequest(route, url, { method: request.method, headers }, closed.signal);
    const answer = await exchange(request, response, outgoing);
    const status = answer.statusCode ?? 502;
    if (status < 400) {
      response.writeHead(status, endToEnd(answer.headers)).flushHeaders();
      return pipeline(answer, response);
    }
    // A provider that refuses a key may quote it.
    const { "content-length": _length, ...rest } = endToEnd(answer.headers);
    const body = redact(await startOf(answer));
    response.writeHead(status, rest).end(body);
  }

  const server = createServer({ requestTimeout: 0 }, (request, response) => {
    relay(request, response).catch((error: unknown) => {
      if (response.headersSent) response.destroy();
      else sendError(response, 502, `Could not reach ${base.host}: ${messageOf(error)}`);
    });
  });
  server.maxConnections = MOST_CONNECTIONS;
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    close() {
      closed.abort();
      server.close().closeAllConnections();
    },
  };
}

/** Sends an error in a format that every vendor's client reads. */
function sendError(response: ServerResponse, code: number, cause: string): void {
  const error = { type: "api_error", code, message: `Countersign's gateway: ${cause}` };
  response
    .writeHead(code, { "content-type": "application/json" })
    .end(JSON.stringify({ type: "error", error }));
}

async function startOf(answer: IncomingMessage): Promise<string> {
  const chunks: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of answer as AsyncIterable<Buffer>) {
    chunks.push(chunk);
    if ((bytes += chunk.length) > MAX_ERROR_BYTES) break;
  }
  return Buffer.concat(chunks).toString();
}
