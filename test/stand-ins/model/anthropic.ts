import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import { json } from "node:stream/consumers";
import { z } from "zod";

/** What the model does in one turn: speak, call a tool, or fail as the API does. */
type Reply =
  | { text: string }
  | { tool: string; input: object }
  | { status: number; type: string; message: string; headers?: Record<string, string> };

export type Step = Reply | ((request: ModelRequest) => Reply | Promise<Reply>);

interface ModelRequest {
  model: string;
  system: string;
  /** The text of the conversation so far, without tool results. */
  prompt: string;
  tools: string[];
  toolResults: { text: string; isError: boolean }[];
  /** The whole body, to search for what must not reach the model. */
  raw: string;
}

export interface ModelStandIn extends AsyncDisposable {
  /** Points a Claude client at this server, with the one key that it accepts. */
  env: { ANTHROPIC_BASE_URL: string; ANTHROPIC_API_KEY: string };
  requests: ModelRequest[];
  /** Adds to the script. Each request with the right key uses up one step. */
  script(...steps: Step[]): void;
  close(): Promise<void>;
}

const API_KEY = "dummy-key";

const textSchema = z
  .union([z.string(), z.array(z.object({ text: z.string().default("") }))])
  .transform((content) =>
    typeof content === "string" ? content : content.map(({ text }) => text).join("\n"),
  );

const blockSchema = z.object({
  type: z.string(),
  text: z.string().default(""),
  content: textSchema.default(""),
  is_error: z.boolean().default(false),
});

const bodySchema = z.object({
  model: z.string(),
  system: textSchema.default(""),
  tools: z.array(z.object({ name: z.string() })).default([]),
  messages: z.array(
    z.object({
      content: z.preprocess(
        (content) => (typeof content === "string" ? [{ type: "text", text: content }] : content),
        z.array(blockSchema),
      ),
    }),
  ),
});

/** Stands in for Anthropic's streaming Messages API, on loopback. */
export async function startModel(...steps: Step[]): Promise<ModelStandIn> {
  const requests: ModelRequest[] = [];

  async function answer(incoming: IncomingMessage): Promise<Reply> {
    if (incoming.method !== "POST" || incoming.url?.split("?")[0] !== "/v1/messages") {
      return { status: 404, type: "not_found_error", message: "Not found" };
    }
    const request = parseRequest(await json(incoming));
    requests.push(request);
    if (incoming.headers["x-api-key"] !== API_KEY && incoming.headers.authorization !== `Bearer ${API_KEY}`) {
      return { status: 401, type: "authentication_error", message: "invalid x-api-key" };
    }
    const step = steps.shift() ?? refusal("The model's script has no step left.");
    return typeof step === "function" ? step(request) : step;
  }

  const server = createServer((incoming, response) => {
    void answer(incoming)
      .catch((error: unknown) => refusal(`The model's script failed: ${String(error)}`))
      .then((reply) => send(response, reply, requests.at(-1)?.model));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = z.object({ port: z.number() }).parse(server.address());

  async function close(): Promise<void> {
    server.close();
    server.closeAllConnections();
    await once(server, "close");
  }

  return {
    env: { ANTHROPIC_BASE_URL: `http://127.0.0.1:${port}`, ANTHROPIC_API_KEY: API_KEY },
    requests,
    script: (...more) => void steps.push(...more),
    close,
    [Symbol.asyncDispose]: close,
  };
}

/** Clients do not retry a 400, so a wrong script fails its test at once. */
function refusal(message: string): Reply {
  return { status: 400, type: "invalid_request_error", message };
}

function parseRequest(body: unknown): ModelRequest {
  const { model, system, tools, messages } = bodySchema.parse(body);
  const blocks = messages.flatMap(({ content }) => content);
  return {
    model,
    system,
    prompt: blocks.flatMap(({ type, text }) => (type === "text" ? [text] : [])).join("\n"),
    tools: tools.map(({ name }) => name),
    toolResults: blocks
      .filter(({ type }) => type === "tool_result")
      .map((block) => ({ text: block.content, isError: block.is_error })),
    raw: JSON.stringify(body),
  };
}

function send(response: ServerResponse, reply: Reply, model: string | undefined): void {
  if ("status" in reply) {
    response.writeHead(reply.status, { "content-type": "application/json", ...reply.headers });
    response.end(JSON.stringify({ type: "error", error: { type: reply.type, message: reply.message } }));
    return;
  }
  const id = randomUUID().replaceAll("-", "");
  const [block, delta, stopReason] =
    "text" in reply
      ? [{ type: "text", text: "" }, { type: "text_delta", text: reply.text }, "end_turn"]
      : [
          { type: "tool_use", id: `toolu_${id}`, name: reply.tool, input: {} },
          { type: "input_json_delta", partial_json: JSON.stringify(reply.input) },
          "tool_use",
        ];
  const usage = { input_tokens: 100, output_tokens: 1 };
  const message = { id: `msg_${id}`, type: "message", role: "assistant", model, content: [], usage };
  const events = [
    { type: "message_start", message },
    { type: "content_block_start", index: 0, content_block: block },
    { type: "content_block_delta", index: 0, delta },
    { type: "content_block_stop", index: 0 },
    { type: "message_delta", delta: { stop_reason: stopReason }, usage: { output_tokens: 20 } },
    { type: "message_stop" },
  ];
  response.writeHead(200, { "content-type": "text/event-stream" });
  response.end(events.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`).join(""));
}
