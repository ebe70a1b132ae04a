import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import { buffer } from "node:stream/consumers";
import { z } from "zod";

/** What the model does in one turn: speak, call a function, apply a patch, or fail as the API does. */
type Reply =
  | { text: string }
  | { tool: string; namespace?: string; input: object }
  | { patch: string }
  | { status: number; error: Record<string, unknown> };

export type Step = Reply | ((request: ModelRequest) => Reply);

interface ModelRequest {
  model: string;
  /** The bearer token. */
  key: string;
  /** The text of the conversation so far, without tool results. */
  prompt: string;
  toolResults: string[];
  /** The whole body, to search for what must not reach the model. */
  raw: string;
}

const textSchema = z
  .union([z.string(), z.array(z.object({ text: z.string().default("") }))])
  .transform((content) =>
    typeof content === "string" ? content : content.map(({ text }) => text).join("\n"),
  );

const bodySchema = z.object({
  model: z.string(),
  input: z.array(z.object({ content: textSchema.nullish(), output: textSchema.optional() })),
});

/** Stands in for OpenAI's streaming Responses API, on loopback. It accepts keys that start with `dummy-`. */
export async function startResponsesModel(...steps: Step[]) {
  const requests: ModelRequest[] = [];

  async function answer(incoming: IncomingMessage): Promise<Reply> {
    if (incoming.method !== "POST" || incoming.url !== "/v1/responses") {
      return { status: 404, error: { message: "Not found" } };
    }
    const raw = (await buffer(incoming)).toString();
    const { model, input } = bodySchema.parse(JSON.parse(raw));
    const request = {
      model,
      key: incoming.headers.authorization?.replace("Bearer ", "") ?? "",
      prompt: input.flatMap(({ content }) => content ?? []).join("\n"),
      toolResults: input.flatMap(({ output }) => output ?? []),
      raw,
    };
    requests.push(request);
    if (!request.key.startsWith("dummy-")) {
      return { status: 401, error: { code: "invalid_api_key", message: "Incorrect API key provided" } };
    }
    const step = steps.shift() ?? refusal("The model's script has no step left.");
    return typeof step === "function" ? step(request) : step;
  }

  const server = createServer((incoming, response) => {
    void answer(incoming)
      .catch((error: unknown) => refusal(`The model's script failed: ${String(error)}`))
      .then((reply) => send(response, reply));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = z.object({ port: z.number() }).parse(server.address());

  async function close(): Promise<void> {
    if (!server.listening) return;
    server.close();
    server.closeAllConnections();
    await once(server, "close");
  }
  return { baseUrl: `http://127.0.0.1:${port}/v1`, requests, close };
}

/** Clients do not retry a 400, so a wrong script fails its test at once. */
function refusal(message: string): Reply {
  return { status: 400, error: { type: "invalid_request_error", message } };
}

function send(response: ServerResponse, reply: Reply): void {
  if ("status" in reply) {
    response.writeHead(reply.status, { "content-type": "application/json" });
    response.end(JSON.stringify({ error: reply.error }));
    return;
  }
  const id = randomUUID();
  const usage = {
    input_tokens: 100,
    input_tokens_details: { cached_tokens: 30 },
    output_tokens: 20,
    total_tokens: 120,
  };
  const events = [
    { type: "response.created", response: { id } },
    { type: "response.output_item.done", item: itemOf(reply, id) },
    { type: "response.completed", response: { id, usage } },
  ];
  response.writeHead(200, { "content-type": "text/event-stream" });
  response.end(events.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`).join(""));
}

function itemOf(reply: Exclude<Reply, { status: number }>, id: string): object {
  if ("text" in reply) {
    return {
      type: "message",
      id: `msg_${id}`,
      role: "assistant",
      content: [{ type: "output_text", text: reply.text }],
    };
  }
  if ("patch" in reply)
    return { type: "custom_tool_call", call_id: id, name: "apply_patch", input: reply.patch };
  const { tool: name, namespace, input } = reply;
  return { type: "function_call", call_id: id, name, namespace, arguments: JSON.stringify(input) };
}
