import { expect, it } from "vitest";
import type { State } from "../../../src/dispatch/model/states.js";
import { guidanceOf } from "../../../src/platforms/linear/webhooks/guidance.js";
import { signal, useLinear } from "./harness.js";

const setUp = useLinear();
const title = "Totals ignore tax";
const dashboard = { label: "Dashboard", url: "https://countersign.example/#/dispatches/1" };
const pull = { label: "Pull request", url: "https://github.com/acme/api/pull/7" };

async function inSession() {
  const harness = await setUp({ auth: "oauth" });
  const issue = await harness.linear.openIssue({ title, assigned: true });
  await harness.payloads();
  const session = () => issue.sessions()[0]!;
  let writes = 0;
  const show = (state: State, more: object = {}) =>
    harness.write(issue, `s${writes++}`, {
      kind: "status",
      state,
      summary: `Now ${state}`,
      body: "-",
      session: session().id,
      ...more,
    });
  async function acknowledge() {
    for (const { payload } of await harness.payloads()) await harness.newNode().acknowledge!(payload, signal);
  }
  const types = () => session().activities.map(({ type }) => type);
  return { ...harness, issue, session, show, acknowledge, types };
}

it("shows progress as safe thoughts and actions, one request each, and repeats a heartbeat", async () => {
  const { show, session, operations } = await inSession();
  await show("working", { activity: { tool: "Bash", text: "npm test" } });
  await show("working", { activity: { tool: null, text: "![x](https://evil.example/x.png)" } });
  for (let beat = 0; beat < 2; beat++)
    await show("working", { activity: { tool: null, text: "Still at work." } });
  await show("working", { activity: { tool: null, text: " " } });
  expect(session().activities).toMatchObject([
    { type: "action", body: "Bash npm test" },
    { type: "thought", body: expect.not.stringContaining("![x](") },
    { type: "thought", body: "Still at work." },
    { type: "thought", body: "Still at work." },
    { type: "thought", body: "Now working" },
  ]);
  expect(operations()).toEqual(["token", ...Array(5).fill("agentActivityCreate")]);
});

it.each([
  [[], undefined],
  [
    ["Red", "Red", " ", "x".repeat(300)],
    ["Red", expect.stringMatching(/^x{200}/)],
  ],
])("asks with the choices %#", async (choices, options) => {
  const { show, session } = await inSession();
  await show("waiting", { choices });
  await show("waiting", { choices });
  expect(session().status).toBe("awaitingInput");
  expect(session().activities.map((activity) => activity.options)).toEqual([options]);
});

it("closes once a turn: not again for a merge, but again after a prompt, a stop or more work", async () => {
  const { issue, show, acknowledge, types, session } = await inSession();
  await show("done");
  await show("done", { summary: "Merged" });
  await show("done", { activity: { tool: null, text: "Looking at the pull request" } });
  expect(types()).toEqual(["response"]);
  await issue.prompt("status");
  await acknowledge();
  await show("done");
  await issue.stopSession();
  await acknowledge();
  await show("done");
  await show("working");
  await show("done");
  expect(types().slice(1).join(" ")).toBe("prompt thought response prompt response thought response");
  expect(session().status).toBe("complete");
});

it("sets links only when they change, and a delivery keeps the dashboard's", async () => {
  const { issue, show, write, session, operations } = await inSession();
  await show("dispatched", { links: [] });
  await show("working", { links: [dashboard] });
  await show("auditing", { links: [dashboard] });
  await write(issue, "d", {
    kind: "work-delivered",
    pullRequest: { url: pull.url, title },
    session: session().id,
  });
  expect(session().externalUrls).toEqual([pull, dashboard]);
  await show("done", { links: [pull, dashboard] });
  expect(operations().filter((name) => name === "agentSessionUpdate")).toHaveLength(2);
});

it.each(["assign", "mention"] as const)("passes on guidance when people %s", async (how) => {
  const { linear, meanings } = await setUp({ auth: "oauth" });
  linear.guide("Use tabs.");
  linear.guide("Use spaces.", "ENG");
  const issue = await linear.openIssue({ title });
  await (how === "assign" ? issue.assign() : issue.mention("go"));
  expect((await meanings())[0]).toMatchObject({
    guidance: expect.stringMatching(/Engineering:\nUse spaces\.\n\n.*workspace:\nUse tabs\.$/),
  });
});

it("ranks guidance by nearness, and cuts the furthest", () => {
  const rule = (id: string, parentId?: string) => ({
    body: "Rule",
    origin: { team: { id, name: id, parentId } },
  });
  const rules = [
    { body: "x".repeat(9000), origin: {} },
    rule("top"),
    rule("own", "silent"),
    rule("middle", "top"),
  ];
  const guidance = guidanceOf(rules, "own");
  expect(guidance.match(/\w+(?=:)/g)).toEqual(["own", "middle", "top", "workspace"]);
  expect(guidance).toHaveLength(8000);
});
