import { expect, it } from "vitest";
import { z } from "zod";
import { GOOD_WORK, ISSUE, passesAudit, startWorld } from "../../e2e/support/world.js";

const thought = z.object({ content: z.object({ type: z.literal("thought") }) });

it.each(["apiKey", "oauth"] as const)(
  "a clean dispatch makes at most 15 requests, progress aside (%s)",
  async (auth) => {
    const world = await startWorld({ tracker: "linear", linear: { auth }, idle: true });
    await world.configure({ server: { ...world.settings.server, publicUrl: "https://countersign.example" } });
    await world.start();
    const atStartUp = world.linear.requests().length;
    const issue = world.follow(await world.linear.openIssue(ISSUE));
    await issue.assign();
    (await world.worker()).does(GOOD_WORK);
    await passesAudit(world, issue);
    await world.quiet();
    await world.linear.settled();
    await world.quiet();

    const sweeps = ["issues", "comments", "agentSessions", "agentActivities"];
    const counted = world.linear
      .requests()
      .slice(atStartUp)
      .filter(
        ({ operation, variables }) => operation !== "commentUpdate" && !thought.safeParse(variables).success,
      )
      .map(({ operation }) => operation)
      .filter((operation) => !sweeps.includes(operation));
    expect(issue.state()).toBe("In Review");
    expect(counted.length, counted.join()).toBeLessThanOrEqual(15);
  },
);
