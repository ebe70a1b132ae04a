import { request } from "node:http";
import { httpServer } from "../../sandbox/network/servers.js";
import type { ScriptedModel } from "./scripted-server.js";

const MODEL = {
  id: "gpt-5.4",
  name: "GPT-5.4",
  model_picker_enabled: true,
  policy: { state: "enabled" },
  supported_endpoints: ["/chat/completions"],
  capabilities: {
    type: "chat",
    family: "gpt-5.4",
    limits: { max_prompt_tokens: 100_000, max_context_window_tokens: 128_000, max_output_tokens: 4096 },
    supports: { streaming: true, tool_calls: true },
  },
};
const ANSWERS: Record<string, object> = {
  "/copilot_internal/user": { login: "maintainer", copilot_plan: "individual", chat_enabled: true },
  "/models": { data: [MODEL] },
};

/** As much of GitHub's API and of Copilot's as the CLI was seen to need, in front of a scripted Chat Completions model. */
export function startCopilotApi(token: string, model: ScriptedModel) {
  return httpServer((incoming, response) => {
    const path = incoming.url!.split("?")[0]!;
    if (incoming.headers.authorization?.split(" ")[1] !== token) return void response.writeHead(401).end();
    if (path === "/chat/completions") {
      const options = { method: "POST", headers: { authorization: `Bearer ${model.key}` } };
      const passed = request(`${model.url}/v1${path}`, options, (answer) =>
        answer.pipe(response.writeHead(answer.statusCode!, answer.headers)),
      );
      return void incoming.pipe(passed);
    }
    response.writeHead(ANSWERS[path] ? 200 : 404, { "content-type": "application/json" });
    response.end(JSON.stringify(ANSWERS[path] ?? { message: "Not Found" }));
  });
}
