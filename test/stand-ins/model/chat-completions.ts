import { randomUUID } from "node:crypto";
import { z } from "zod";
import {
  type Dialect,
  type ModelRequest,
  type ScriptedModel,
  startScripted,
  type Step,
  type Turn,
} from "./scripted-server.js";

const textSchema = z
  .union([z.string(), z.array(z.object({ text: z.string().default("") }))])
  .nullish()
  .transform((content) =>
    Array.isArray(content) ? content.map(({ text }) => text).join("\n") : (content ?? ""),
  );

const named = z.object({ name: z.string() });
/** A custom tool takes free text, where a function takes JSON. */
const toolSchema = z.union([
  z.object({ function: named }).transform((tool) => tool.function.name),
  z.object({ custom: named }).transform((tool) => tool.custom.name),
]);

const bodySchema = z.object({
  model: z.string(),
  tools: z.array(toolSchema).default([]),
  messages: z.array(z.object({ role: z.string(), content: textSchema })),
});

const DIALECT: Dialect = {
  path: /^\/v1\/chat\/completions$/,
  keyOf: ({ headers }) => headers.authorization?.replace(/^Bearer /, ""),
  wrongKey: { status: 401, type: "invalid_api_key", message: "Incorrect API key provided." },
  parse,
  stream,
  errorBody: ({ type, message }) => ({ error: { message, type, param: null, code: type } }),
};

/** Stands in for OpenAI's streaming Chat Completions API, on loopback. Clients want `${url}/v1`. */
export function startChatModel(...steps: Step[]): Promise<ScriptedModel> {
  return startScripted(DIALECT, steps);
}

function parse(body: unknown): ModelRequest {
  const { model, tools, messages } = bodySchema.parse(body);
  const said = (...roles: string[]): string[] =>
    messages.filter(({ role }) => roles.includes(role)).map(({ content }) => content);
  return {
    model,
    system: said("system", "developer").join("\n"),
    prompt: said("user", "assistant").join("\n"),
    tools,
    toolResults: said("tool").map((text) => ({ text })),
    raw: JSON.stringify(body),
  };
}

function stream(turn: Turn, model: string): string[] {
  const id = randomUUID().replaceAll("-", "");
  const [delta, reason] =
    "text" in turn ? [{ content: turn.text }, "stop"] : [{ tool_calls: [toolCall(id, turn)] }, "tool_calls"];
  const chunk = {
    id: `chatcmpl-${id}`,
    object: "chat.completion.chunk",
    created: Math.floor(Date.now() / 1000),
    model,
  };
  const usage = { prompt_tokens: 100, completion_tokens: 20, total_tokens: 120 };
  const chunks = [
    { ...chunk, choices: [{ index: 0, delta: { role: "assistant", ...delta }, finish_reason: null }] },
    { ...chunk, choices: [{ index: 0, delta: {}, finish_reason: reason }], usage },
  ];
  return [...chunks.map((each) => JSON.stringify(each)), "[DONE]"];
}

function toolCall(id: string, { tool, input }: { tool: string; input: object }): object {
  return {
    index: 0,
    id: `call_${id}`,
    type: "function",
    function: { name: tool, arguments: JSON.stringify(input) },
  };
}
