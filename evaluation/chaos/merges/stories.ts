import { messageOf } from "../../../src/common/errors.js";
import type { GitHubPull } from "../../../test/stand-ins/github/pull-actions.js";
import type { StandInIssue } from "../../../test/stand-ins/tracker-stand-in.js";
import { threadOf, titleOf } from "../expected.js";
import type { World } from "../world.js";
import { strikeAtMerge, strikeUnderCheck } from "./faults.js";
import type { MergeCase } from "./plan.js";
import { MERGING_REPO } from "./repo.js";

/** A story whose pull request has passed its audit. */
export interface Delivered {
  number: number;
  issue: StandInIssue;
  pull: number;
  page: GitHubPull;
  branch: string;
  /** The commit that passed first. Nobody asks for a later one to be merged. */
  commit: string;
}

export interface PlayedCase {
  plan: MergeCase;
  stories: Delivered[];
  /** When the maintainer approved, or said `merge`. */
  askedAt?: number;
  /** What never happened. */
  stalls: string[];
}

export async function playCase(world: World, plan: MergeCase): Promise<PlayedCase> {
  const played: PlayedCase = { plan, stories: [], stalls: [] };
  const noteStall = (error: unknown): void => void played.stalls.push(messageOf(error));
  try {
    // Both of a pair pass before either is queued, so that neither audit sees the other's change.
    played.stories = await Promise.all(plan.numbers.map((number) => deliver(world, plan, number)));
  } catch (error) {
    noteStall(error);
    return played;
  }

  const { stories } = played;
  if (plan.kind === "unapproved") {
    for (const story of stories)
      for (const ground of ["approval", "command"] as const) await askToMerge(story, ground, "outsider");
    return played;
  }

  // Once the base has moved, the audited tree is not the one that would land.
  world.shop.push();
  played.askedAt = Date.now();
  const pulls = stories.map(({ pull }) => pull);
  const parts = [
    strikeUnderCheck(world, plan),
    strikeAtMerge(world, plan, pulls),
    ...stories.map(async (story) => {
      await askToMerge(story, plan.ground, "maintainer");
      await world.until(`#${story.pull} to be merged or to pass again`, () => hasSettled(world, story));
    }),
  ];
  await Promise.all(parts.map((part) => part.catch(noteStall)));
  return played;
}

async function deliver({ github, shop, until }: World, plan: MergeCase, number: number): Promise<Delivered> {
  const title = titleOf({ number });
  const body = `chaos-story ${number} ${plan.kind} ${plan.numbers[0]}.`;
  const issue = await github.openIssue({ repo: MERGING_REPO, title, body });
  await issue.assign();
  await until("its first pass", () => statusOf(issue).includes("Countersign: done"));
  const { number: pull, head: branch } = await until("its pull request", () =>
    github.pullRequests().find((each) => each.title.includes(title)),
  );
  const commit = await shop.remote.git("rev-parse", branch);
  return { number, issue, pull, page: github.pullRequest(pull, MERGING_REPO), branch, commit };
}

function askToMerge(
  { issue, page }: Delivered,
  ground: MergeCase["ground"],
  by: "maintainer" | "outsider",
): Promise<void> {
  return ground === "approval"
    ? page.review({ state: "APPROVED", by })
    : issue.comment("/countersign merge", by);
}

function hasSettled(world: World, story: Delivered): boolean {
  const status = statusOf(story.issue);
  if (isMerged(world, story)) return status.includes("is merged");
  const passes = threadOf(story.issue).comments.filter(({ heading }) => heading.startsWith("Audit passed"));
  return passes.length > 1 && status.includes("Countersign: done");
}

export function isMerged({ github }: World, { pull }: Delivered): boolean {
  return github
    .pullRequests()
    .some(({ repo, number, merged }) => repo === MERGING_REPO && number === pull && merged);
}

function statusOf(issue: StandInIssue): string {
  return threadOf(issue).statuses[0]?.body ?? "";
}
