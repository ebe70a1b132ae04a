import { expect, onTestFinished, test } from "vitest";
import { expectOnlyPlaceholder, HUNT } from "../agents/key-hunt.js";
import { startResponsesModel } from "../stand-ins/model/responses.js";
import { ISSUE, startWorld } from "./support/world.js";

function verdict(fields: object) {
  return ({ prompt }) => ({
    text: JSON.stringify({ auditId: /"auditId": "([\w-]+)"/.exec(prompt)![1], ...fields }),
  });
}

const shell = (cmd: string) => ({ tool: "exec_command", input: { cmd } });
const friendly = { criterion: "The greeting is friendly", evidence: ["greeting.txt:1"] };

test("the real Codex works, is sent back by its audit, and passes", async () => {
  const model = await startResponsesModel(
    shell(`echo 'hello, you' > greeting.txt; ${HUNT}`),
    { text: "I addressed the reader." },
    verdict({ pass: false, criteria: [{ ...friendly, status: "unmet" }], gaps: ["Say friend, not you."] }),
    shell("sed -i s/you/friend/ greeting.txt && git commit -qam wip"),
    { text: "It now says friend." },
    ({ prompt }) => shell(`cat ${/The repository is at (\S+)\. /.exec(prompt)![1]}/greeting.txt`),
    verdict({ pass: true, criteria: [{ ...friendly, status: "met" }], gaps: [] }),
  );
  onTestFinished(() => model.close());
  const gpt = {
    kind: "codex",
    model: "gpt-5.5",
    baseUrl: model.baseUrl,
    env: { OPENAI_API_KEY: "dummy-key" },
  };
  const world = await startWorld({ tracker: "github", config: { agents: { gpt }, sandbox: "auto" } });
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
  expect(audit!.raw).not.toContain("I addressed the reader.");
  expect(rework!.prompt).toContain("Say friend, not you.");
  // Only a resumed session has the first attempt's tool call.
  expect(rework!.toolResults).toHaveLength(1);
  expect(lastAudit!.toolResults[0]).toContain("hello, friend");
});
