import { expect, onTestFinished, test } from "vitest";
import { expectOnlyPlaceholder, HUNT } from "../agents/key-hunt.js";
import { startModel } from "../stand-ins/model/anthropic.js";
import { ISSUE, startWorld } from "./support/world.js";

function verdict(fields: object) {
  return ({ prompt }) => ({
    tool: "StructuredOutput",
    input: { auditId: /"auditId": "([\w-]+)"/.exec(prompt)![1], ...fields },
  });
}

const friendly = { criterion: "The greeting is friendly", evidence: ["greeting.txt:1"] };

test.each([
  ["github", "ANTHROPIC_API_KEY"],
  ["linear", "CLAUDE_CODE_OAUTH_TOKEN"],
] as const)(
  "on %s with %s, the real Claude Code works, is sent back by its audit, and passes",
  async (tracker, variable) => {
    const model = await startModel(
      { tool: "Bash", input: { command: `echo 'hello, you' > greeting.txt; ${HUNT}` } },
      { text: "I addressed the reader." },
      verdict({ pass: false, criteria: [{ ...friendly, status: "unmet" }], gaps: ["Say friend, not you."] }),
      { tool: "Bash", input: { command: "sed -i s/you/friend/ greeting.txt && git commit -qam wip" } },
      { text: "It now says friend." },
      { tool: "Grep", input: { pattern: "hello", output_mode: "content" } },
      verdict({ pass: true, criteria: [{ ...friendly, status: "met" }], gaps: [] }),
    );
    onTestFinished(() => model.close());
    const { ANTHROPIC_BASE_URL, ANTHROPIC_API_KEY: key } = model.env;
    const agents = {
      sonnet: { kind: "claude", model: "sonnet", env: { ANTHROPIC_BASE_URL, [variable]: key } },
    };
    const world = await startWorld({ tracker, config: { agents, sandbox: "auto" } });
    const issue = await world.open();
    await issue.assign();

    expect(await issue.says("Work report")).toContain("I addressed the reader.");
    expect(await issue.says("Audit failed")).toContain("Say friend, not you.");
    expect(await issue.says("Work report")).toContain("It now says friend.");
    expect(await issue.says("Audit passed")).not.toContain("sandbox was off");
    const done = await issue.reaches("done");
    expect(await world.remote.git("show", `${done.branch}:greeting.txt`)).toBe("hello, friend");

    const [work, hunted, audit, rework, , , lastAudit] = model.requests;
    expectOnlyPlaceholder(hunted!.toolResults);
    expect(done.status).not.toContain("The network refused");
    expect(work!.prompt).toContain(ISSUE.body);
    expect(audit!.tools).not.toContain("Bash");
    expect(audit!.raw).not.toContain("I addressed the reader.");
    expect(rework!.prompt).toContain("Say friend, not you.");
    // Only a resumed session has the first attempt's tool call.
    expect(rework!.toolResults).toHaveLength(1);
    expect(JSON.stringify(lastAudit!.toolResults)).toContain("hello, friend");
  },
);
