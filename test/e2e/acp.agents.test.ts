import { expect, onTestFinished, test } from "vitest";
import { opencodeOn } from "../agents/opencode.js";
import { reworkedGreeting } from "../agents/reworked-dispatch.js";
import { startChatModel } from "../stand-ins/model/chat-completions.js";

test("the real opencode takes a dispatch through rework to done", async () => {
  const model = await startChatModel();
  onTestFinished(() => model.close());
  const greeting = await reworkedGreeting(opencodeOn(model), model, {
    shell: (command) => ({ tool: "bash", input: { command, description: "Runs a command" } }),
    search: () => ({ tool: "read", input: { filePath: "greeting.txt" } }),
  });
  expect(greeting).toBe("hello, friend");
}, 240_000);
