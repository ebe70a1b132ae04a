import { expect, it } from "vitest";
import { z } from "zod";
import { until } from "../../e2e/support/until.js";
import { GOOD_WORK, ISSUE, startWorld } from "../../e2e/support/world.js";

const thought = z.object({ content: z.object({ type: z.literal("thought") }) });

it.each(["apiKey", "oauth"] as const)(
  "a clean dispatch makes at most 15 requests, progress aside (%s)",
  async (auth) => {
    const world = await startWorld({ tracker: "linear", linear: { auth }, idle: true });
    await world.configure({ server: { ...world.settings.server, publicUrl: "https://countersign.example" } });
    await world.start();
    await until("the search for memos", () => world.store.exists("cs:shared:value:up-to-date:linear"));
    const atStartUp = world.linear.requests().length;
    const issue = world.follow(await world.linear.openIssue(ISSUE));
    await issue.assign();
    (await world.worker()).does(GOOD_WORK);
    await issue.says("Work report");
    (await world.auditor()).passes();
    await issue.says("Audit passed");
    await (auth === "oauth" ? issue.is("done") : issue.reaches("done"));
    await world.quiet();
    await world.linear.settled();
    await world.quiet();

    const sweeps = ["issues", "comments", "agentSessions", "agentActivities"];
    const requests = world.linear.requests().slice(atStartUp);
    // The memo is the hidden half of the status: one for each state, and one for the verdict.
    const memos = requests.filter(({ variables }) => "metadata" in variables);
    expect(memos.length).toBeLessThanOrEqual(6);
    const counted = requests
      .filter((request) => !memos.includes(request))
      .filter(
        ({ operation, variables }) => operation !== "commentUpdate" && !thought.safeParse(variables).success,
      )
      .map(({ operation }) => operation)
      .filter((operation) => !sweeps.includes(operation));
    expect(issue.state()).toBe("In Review");
    expect(counted.length, counted.join()).toBeLessThanOrEqual(15);
  },
);
