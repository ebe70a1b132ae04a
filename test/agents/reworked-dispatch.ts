import { expect } from "vitest";
import { ISSUE, startWorld } from "../e2e/support/world.js";
import type { ModelRequest, ScriptedModel, Step } from "../stand-ins/model/scripted-server.js";
import { expectOnlyPlaceholder, HUNT } from "./key-hunt.js";

function verdict(status: "met" | "unmet", gaps: string[]): Step {
  const criteria = [{ criterion: "The greeting is friendly", status, evidence: ["greeting.txt:1"] }];
  return ({ prompt }: ModelRequest) => {
    const auditId = /"auditId": "([\w-]+)"/.exec(prompt)![1];
    return { text: JSON.stringify({ auditId, pass: status === "met", criteria, gaps }) };
  };
}

/** One agent, in the sandbox, works on an issue, fails its own audit, resumes to rework, and passes. Gives what it pushed. */
export async function reworkedGreeting(
  agent: { kind: string },
  model: ScriptedModel,
  tools: { shell(command: string): Step; search(pattern: string): Step },
) {
  model.script(
    tools.shell(`echo 'hello, you' > greeting.txt; ${HUNT}`),
    { text: "I addressed the reader." },
    verdict("unmet", ["Say friend, not you."]),
    tools.shell("sed -i s/you/friend/ greeting.txt"),
    { text: "It now says friend." },
    tools.search("hello"),
    verdict("met", []),
  );
  const world = await startWorld({ config: { agents: { agent }, sandbox: "auto" } });
  const issue = await world.open();
  await issue.assign();

  expect(await issue.says("Work report")).toContain("I addressed the reader.");
  expect(await issue.says("Audit failed")).toContain("Say friend, not you.");
  expect(await issue.says("Work report")).toContain("It now says friend.");
  expect(await issue.says("Audit passed")).not.toContain("sandbox was off");
  const done = await issue.reaches("done");
  expect(await world.remote.git("ls-tree", "-r", "--name-only", `${done.branch}`)).toBe("greeting.txt");

  const [work, hunted, audit, rework, , , lastAudit] = model.requests;
  // An `acp` agent keeps the key that its own `env` gives it, which shows that the hunt can find one.
  if (agent.kind === "acp") expect(JSON.stringify(hunted!.toolResults)).toContain("dummy-key");
  else expectOnlyPlaceholder(hunted!.toolResults);
  expect(done.status).not.toContain("The network refused");
  expect(work!.prompt).toContain(ISSUE.body);
  expect(audit!.raw).not.toContain("I addressed the reader.");
  expect(rework!.prompt).toContain("Say friend, not you.");
  // Only a resumed session has the first attempt's tool call.
  expect(rework!.toolResults).toHaveLength(1);
  expect(JSON.stringify(lastAudit!.toolResults)).toContain("hello, friend");
  return world.remote.git("show", `${done.branch}:greeting.txt`);
}
