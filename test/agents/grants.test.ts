import { expect, test } from "vitest";
import { agentSchema } from "../../src/config/schema/agents.js";
import { workplace } from "./workplace.js";

test("a command hears of its grants, and only a withheld entry of `ask` comes back as denied", async () => {
  const { run } = await workplace();
  const script = `for tool in deploy deploy migrate other; do echo 'countersign: {"denied":"'$tool'"}' >&2; done
    printf %s "$COUNTERSIGN_ASK/$COUNTERSIGN_GRANTED"`;
  const agent = agentSchema.parse({
    kind: "command",
    command: ["/bin/sh", "-c", script],
    ask: ["deploy", "migrate"],
  });
  const granted = ["migrate", "other"];
  expect(await run(agent, { granted })).toEqual({
    ok: true,
    message: "deploy,migrate/migrate",
    denied: ["deploy"],
  });
  expect(await run(agent, { granted, role: "auditor" })).toMatchObject({ message: "deploy,migrate/" });
});

test.each([
  [{ kind: "codex", ask: ["shell"] }, "Remove `ask`"],
  [{ kind: "gemini", ask: ["shell"] }, "Remove `ask`"],
  [{ kind: "openclaw", model: "a/b", ask: ["shell"] }, "Remove `ask`"],
  [{ kind: "claude", ask: ["Bash(git push:*)"] }, "no pattern"],
  [{ kind: "claude", ask: ["Bash"], args: ["--settings=mine.json"] }, "would undo it"],
  [{ kind: "copilot", ask: ["bash"] }, "shell or write"],
  [{ kind: "acp", command: ["agent"], ask: ["Bash"] }, "a kind of tool"],
  [{ kind: "command", command: ["agent"], ask: ["a,b"] }, "letters, digits"],
])("an `ask` that would not hold is refused: %j", (config, advice) => {
  expect(agentSchema.safeParse(config).error?.issues[0]?.message).toContain(advice);
});
