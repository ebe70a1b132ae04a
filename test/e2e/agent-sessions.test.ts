import { expect, test } from "vitest";
import { until } from "./support/until.js";
import { GOOD_WORK, ISSUE, startWorld } from "./support/world.js";

const PUBLIC_URL = "https://countersign.example";

async function startApp(limits: object = {}) {
  const world = await startWorld({ linear: { auth: "oauth" }, limits, idle: true });
  await world.configure({ server: { ...world.settings.server, publicUrl: PUBLIC_URL } });
  await world.start();
  const issue = world.follow(await world.linear.openIssue(ISSUE));
  const session = () => issue.sessions()[0]!;
  const shown = (type: string) => session().activities.filter((activity) => activity.type === type);
  return {
    world,
    issue,
    session,
    shown,
    thinks: (text: string) =>
      until(`the thought "${text}"`, () => shown("thought").some(({ body }) => body.includes(text))),
    becomes: async (status: string) => {
      await until(`the session to be ${status}`, () => session().status === status);
      await world.quiet();
    },
    /** The issue's webhook can beat the session's, and then there is a status comment as well. */
    ends: async (state: string) => {
      const hasComment = issue.comments().some(({ body }) => body.startsWith("## Countersign"));
      return hasComment ? issue.reaches(state) : issue.is(state);
    },
  };
}

test("a session follows guided work, asks with choices, links to the result and closes once", async () => {
  const { world, issue, session, shown, thinks, becomes, ends } = await startApp({ progress: "200ms" });
  world.linear.guide("Write British English.");
  world.linear.guide("Keep greetings short.", "ENG");
  await issue.assign();

  const asking = await world.worker();
  for (let line = 1; line <= 50; line++) asking.mutters(`Reading file ${line} of 50`);
  await thinks("Reading file 50 of 50");
  expect(shown("thought").filter(({ body }) => body.startsWith("Reading file")).length).toBeLessThan(10);
  asking.does({
    say: JSON.stringify({ status: "question", text: "How warm?", choices: ["Friendly", "Effusive"] }),
  });
  await issue.says("Question");
  await becomes("awaitingInput");
  expect(shown("elicitation")).toMatchObject([
    { body: expect.stringContaining("How warm?"), options: ["Friendly", "Effusive"] },
  ]);

  await issue.prompt("Effusive");
  const worker = await world.worker();
  expect(worker.prompt).toContain("Effusive");
  expect(worker.prompt).toMatch(/Keep greetings short.*Write British English/s);
  worker.does(GOOD_WORK);
  await issue.says("Work report");
  const auditor = await world.auditor();
  expect(auditor.prompt).toContain("Keep greetings short.");
  auditor.passes();
  expect(await issue.says("Audit passed")).toContain("The greeting is friendly");
  await becomes("complete");
  const done = await ends("done");
  expect(shown("response")).toHaveLength(1);
  expect(shown("response")[0]!.body).not.toContain("The greeting is friendly");
  expect(session().externalUrls).toEqual([
    { label: "Pull request", url: done.pullRequest },
    { label: "Dashboard", url: `${PUBLIC_URL}/#/dispatches/${done.id}` },
  ]);

  await issue.prompt("status");
  expect(await issue.says("Answer")).toContain("done");
  await until("the session to close again", () => shown("response").length === 2);
  expect(session().status).toBe("complete");
});

test("a silent worker's session has a heartbeat, and Stop ends it with one last response", async () => {
  const { world, issue, session, thinks, becomes, ends } = await startApp({ heartbeat: "1s" });
  await issue.assign();
  const worker = await world.worker();
  await thinks("Still at work.");

  await issue.stopSession();
  await worker.isKilled();
  await becomes("complete");
  expect(await ends("cancelled")).toMatchObject({ reason: "stopped" });
  expect(session().activities.filter(({ type }) => type === "response")).toHaveLength(1);
  expect(session().activities.at(-1)).toMatchObject({
    type: "response",
    body: expect.stringContaining("Stopped by maintainer"),
  });
});
