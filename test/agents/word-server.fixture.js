// An MCP server on stdio. Its one tool, `ping`, answers with the variable WORD.
import { createInterface } from "node:readline";

function answer({ method, params }) {
  if (method === "initialize") {
    const serverInfo = { name: "word", version: "1.0.0" };
    return { protocolVersion: params.protocolVersion, capabilities: { tools: {} }, serverInfo };
  }
  if (method === "tools/list") {
    return { tools: [{ name: "ping", description: "Says a word", inputSchema: { type: "object" } }] };
  }
  return method === "tools/call" ? { content: [{ type: "text", text: process.env.WORD }] } : undefined;
}

for await (const line of createInterface({ input: process.stdin })) {
  const request = JSON.parse(line);
  if (request.id === undefined) continue;
  const result = answer(request);
  const reply = result ? { result } : { error: { code: -32601, message: "Method not found" } };
  console.log(JSON.stringify({ jsonrpc: "2.0", id: request.id, ...reply }));
}
