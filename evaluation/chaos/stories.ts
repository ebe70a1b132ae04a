import { messageOf } from "../../src/common/errors.js";
import type { StandInIssue } from "../../test/stand-ins/tracker-stand-in.js";
import { EXPECTED, threadOf, titleOf } from "./expected.js";
import { strike } from "./faults.js";
import type { Story } from "./plan.js";
import type { World } from "./world.js";

export interface Told {
  story: Story;
  issue: StandInIssue;
  /** The agent runs whose node was struck under them. */
  superseded: string[];
  /** The agent run that was under way when Redis was restored. */
  underRestore?: string;
  /** What never happened. */
  stalls: string[];
}

export async function tell(world: World, story: Story): Promise<Told> {
  const body = `chaos-story ${story.number} ${story.kind}.${story.kind === "planned" ? " It is a migration." : ""}`;
  const issue = await world[story.tracker].openIssue({ title: titleOf(story), body });
  const [struck, played] = await Promise.allSettled([
    story.fault ? strike(world, story, story.fault) : [],
    play(world, story, issue),
  ]);
  return {
    story,
    issue,
    superseded: struck.status === "fulfilled" ? struck.value : [],
    stalls: [struck, played].flatMap((part) => (part.status === "rejected" ? [messageOf(part.reason)] : [])),
  };
}

/** The person's part. They act on what they see, and never do anything twice. */
async function play({ desk, github, until }: World, story: Story, issue: StandInIssue): Promise<void> {
  const statusSays = (text: string): Promise<boolean> =>
    until(`the status to say "${text}"`, () =>
      threadOf(issue).statuses.some(({ body }) => body.includes(text)),
    );

  await issue.assign();
  if (story.kind === "question") {
    await until("the question", () => threadOf(issue).comments.length > 0);
    await issue.comment("/countersign reply Take chaos-answer blue.");
  }
  if (story.kind === "cancelled") {
    await until("its worker", () => desk.runs(story.number, "worker").length > 0);
    await issue.unassign();
  }
  await statusSays(`Countersign: ${EXPECTED[story.kind].state}`);
  if (story.kind === "closed") {
    const pull = await until("its pull request", () =>
      github.pullRequests().find(({ title }) => title.includes(titleOf(story))),
    );
    await github.closePullRequest(pull.number);
    await statusSays("pull request was closed");
  }
}
