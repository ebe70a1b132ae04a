import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import { json } from "node:stream/consumers";
import { z } from "zod";

interface ErrorReply {
  status: number;
  /** The vendor's name for the error. */
  type: string;
  message: string;
  headers?: Record<string, string>;
  /** Google's typed details, which tell a quota from a rate limit. */
  details?: object[];
}

export type Turn = { text: string } | { tool: string; input: object };

/** What the model does in one turn: speak, call a tool, or fail as the API does. */
type Reply = Turn | ErrorReply;

export type Step = Reply | ((request: ModelRequest) => Reply | Promise<Reply>);

export interface ModelRequest {
  model: string;
  system: string;
  /** The text of the conversation so far, without tool results. */
  prompt: string;
  tools: string[];
  toolResults: { text: string }[];
  /** The whole body, to search for what must not reach the model. */
  raw: string;
}

/** How one vendor's API is spoken. */
export interface Dialect {
  path: RegExp;
  keyOf(incoming: IncomingMessage): unknown;
  wrongKey: ErrorReply;
  parse(body: unknown, path: string): ModelRequest;
  /** The `data` of each server-sent event. */
  stream(turn: Turn, model: string): string[];
  errorBody(error: ErrorReply): object;
}

export interface ScriptedModel extends AsyncDisposable {
  /** With no path. */
  url: string;
  /** The one key that it accepts. */
  key: string;
  requests: ModelRequest[];
  /** Adds to the script. Each request with the right key uses up one step. */
  script(...steps: Step[]): void;
  close(): Promise<void>;
}

const API_KEY = "dummy-key";

export async function startScripted(dialect: Dialect, steps: Step[]): Promise<ScriptedModel> {
  const requests: ModelRequest[] = [];

  async function answer(incoming: IncomingMessage): Promise<Reply> {
    const path = incoming.url?.split("?")[0] ?? "";
    if (incoming.method !== "POST" || !dialect.path.test(path)) {
      return { status: 404, type: "not_found", message: "Not found" };
    }
    const request = dialect.parse(await json(incoming), path);
    requests.push(request);
    if (dialect.keyOf(incoming) !== API_KEY) return dialect.wrongKey;
    const step = steps.shift() ?? refusal("The model's script has no step left.");
    return typeof step === "function" ? step(request) : step;
  }

  function send(response: ServerResponse, reply: Reply): void {
    if ("status" in reply) {
      response.writeHead(reply.status, { "content-type": "application/json", ...reply.headers });
      response.end(JSON.stringify(dialect.errorBody(reply)));
      return;
    }
    const events = dialect.stream(reply, requests.at(-1)?.model ?? "");
    response.writeHead(200, { "content-type": "text/event-stream" });
    response.end(events.map((data) => `data: ${data}\n\n`).join(""));
  }

  const server = createServer((incoming, response) => {
    void answer(incoming)
      .catch((error: unknown) => refusal(`The model's script failed: ${String(error)}`))
      .then((reply) => send(response, reply));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = z.object({ port: z.number() }).parse(server.address());

  async function close(): Promise<void> {
    server.close();
    server.closeAllConnections();
    await once(server, "close");
  }

  return {
    url: `http://127.0.0.1:${port}`,
    key: API_KEY,
    requests,
    script: (...more) => void steps.push(...more),
    close,
    [Symbol.asyncDispose]: close,
  };
}

/** Clients do not retry a 400, so a wrong script fails its test at once. */
function refusal(message: string): ErrorReply {
  return { status: 400, type: "invalid_request_error", message };
}
