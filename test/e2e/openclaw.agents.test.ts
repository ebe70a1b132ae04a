import { expect, onTestFinished, test, vi } from "vitest";
import { expectOnlyPlaceholder, HUNT } from "../agents/key-hunt.js";
import { startChatModel } from "../stand-ins/model/chat-completions.js";
import { ISSUE, startWorld } from "./support/world.js";

const criteria = [{ criterion: "The greeting is friendly", status: "met", evidence: ["greeting.txt:1"] }];

test("the real OpenClaw works and audits in the sandbox", async () => {
  const model = await startChatModel(
    { tool: "exec", input: { command: `echo 'hello, friend' > greeting.txt; ${HUNT}` } },
    { text: "It now says friend." },
    { tool: "read", input: { path: "greeting.txt" } },
    ({ prompt }) => {
      const auditId = /"auditId": "([\w-]+)"/.exec(prompt)![1];
      return { text: JSON.stringify({ auditId, pass: true, criteria, gaps: [] }) };
    },
  );
  onTestFinished(() => model.close());
  const agents = {
    mine: {
      kind: "openclaw",
      model: "small",
      baseUrl: `${model.url}/v1`,
      env: { OPENAI_API_KEY: model.key },
    },
  };
  const world = await startWorld({ config: { agents, sandbox: "auto" } });
  const issue = await world.open();
  await issue.assign();
  // It is slower to start than a comment is waited for.
  await vi.waitUntil(() => model.requests.length === 4, { timeout: 300_000 });

  expect(await issue.says("Work report")).toContain("It now says friend.");
  expect(await issue.says("Audit passed")).not.toContain("sandbox was off");
  const done = await issue.reaches("done");
  expect(await world.remote.git("show", `${done.branch}:greeting.txt`)).toBe("hello, friend");
  expectOnlyPlaceholder(model.requests[1]!.toolResults);
  expect(done.status).not.toContain("The network refused");
  expect(model.requests[0]!.prompt).toContain(ISSUE.body);
  expect(model.requests[3]!.toolResults[0]!.text).toContain("hello, friend");
}, 360_000);
