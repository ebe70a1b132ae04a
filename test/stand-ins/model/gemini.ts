import { z } from "zod";
import {
  type Dialect,
  type ModelRequest,
  type ScriptedModel,
  startScripted,
  type Step,
  type Turn,
} from "./scripted-server.js";

const PATH = /^\/v1beta\/models\/([^/:]+):streamGenerateContent$/;

const contentSchema = z.object({
  parts: z.array(
    z.object({
      text: z.string().optional(),
      functionResponse: z.object({ response: z.unknown() }).optional(),
    }),
  ),
});

const bodySchema = z.object({
  systemInstruction: contentSchema.default({ parts: [] }),
  tools: z
    .array(z.object({ functionDeclarations: z.array(z.object({ name: z.string() })).default([]) }))
    .default([]),
  contents: z.array(contentSchema),
});

const DIALECT: Dialect = {
  path: PATH,
  keyOf: ({ headers }) => headers["x-goog-api-key"],
  // Google answers a wrong key with a 400, not a 401.
  wrongKey: {
    status: 400,
    type: "INVALID_ARGUMENT",
    message: "API key not valid. Please pass a valid API key.",
    details: [
      {
        "@type": "type.googleapis.com/google.rpc.ErrorInfo",
        reason: "API_KEY_INVALID",
        domain: "googleapis.com",
      },
    ],
  },
  parse,
  stream,
  errorBody: ({ status, type, message, details }) => ({
    error: { code: status, message, status: type, details },
  }),
};

/** Stands in for the Gemini API's `streamGenerateContent`, on loopback. */
export function startGeminiModel(...steps: Step[]): Promise<ScriptedModel> {
  return startScripted(DIALECT, steps);
}

function parse(body: unknown, path: string): ModelRequest {
  const { systemInstruction, tools, contents } = bodySchema.parse(body);
  const parts = contents.flatMap((content) => content.parts);
  return {
    model: PATH.exec(path)?.[1] ?? "",
    system: systemInstruction.parts.flatMap(({ text }) => text ?? []).join("\n"),
    prompt: parts.flatMap(({ text }) => text ?? []).join("\n"),
    tools: tools.flatMap((tool) => tool.functionDeclarations.map(({ name }) => name)),
    toolResults: parts.flatMap(({ functionResponse }) =>
      functionResponse ? [{ text: JSON.stringify(functionResponse.response) }] : [],
    ),
    raw: JSON.stringify(body),
  };
}

function stream(turn: Turn, model: string): string[] {
  const part = "text" in turn ? { text: turn.text } : { functionCall: { name: turn.tool, args: turn.input } };
  const response = {
    candidates: [{ content: { role: "model", parts: [part] }, finishReason: "STOP" }],
    usageMetadata: { promptTokenCount: 100, candidatesTokenCount: 20, totalTokenCount: 120 },
    modelVersion: model,
  };
  return [JSON.stringify(response)];
}
