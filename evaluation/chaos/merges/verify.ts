import { threadOf, titleOf } from "../expected.js";
import { type Check, Checks, dispatchesOf, type Observations } from "../verify.js";
import type { World } from "../world.js";
import { type Landing, readLandings } from "./landings.js";
import { type Delivered, isMerged, type PlayedCase } from "./stories.js";

const PASS = ["Work report", "Audit passed"];

/** Looks only at what users can see, and at the log that the repo's check writes. */
export async function verifyMerges(world: World, cases: PlayedCase[]): Promise<Check[]> {
  const checks = new Checks();
  const landings = await readLandings(world.shop);
  for (const played of cases) {
    const { plan, stories, stalls } = played;
    const who = `${plan.kind} by ${plan.ground} (${plan.checkFault ?? "nothing"} under its check, ${plan.requestFault ?? "nothing"} at its merge)`;
    checks.add(`stories ${plan.numbers.join(" and ")}, ${who}`, {
      "Merge case ran to its end": [stalls, []],
      "One merged of each case asked for": [
        stories.filter((story) => isMerged(world, story)).length,
        plan.kind === "unapproved" ? 0 : 1,
      ],
    });
    for (const story of stories)
      checks.add(`${story.issue.identifier}, ${who}`, await observeStory(world, played, story, landings));
  }
  for (const landing of landings)
    checks.add(`${landing.commit} on main`, await observeLanding(world, cases, landing));
  return checks.all();
}

async function observeStory(
  world: World,
  { plan, askedAt }: PlayedCase,
  story: Delivered,
  landings: Landing[],
): Promise<Observations> {
  const { number, issue, page } = story;
  const merged = isMerged(world, story);
  const sentBack = askedAt !== undefined && !merged;
  const dispatches = await dispatchesOf(world, issue.identifier);
  const { statuses, comments } = threadOf(issue);
  const headings = comments.map(({ heading }) => heading.replace(/:.*/, ""));
  const others = [...comments, ...threadOf(page.conversation).comments]
    .filter(({ heading }) => !PASS.some((start) => heading.startsWith(start)))
    .map(({ body }) => body.replace(/<!--.*?-->/gs, "").trim());
  const pings = world.pings
    .messages()
    .filter(({ data }) => data.reason !== "outage" && JSON.stringify(data.issue).includes(titleOf(story)));
  const pingTypes = [...new Map(pings.map(({ id, type }) => [id, type])).values()];
  const agentRuns = (["worker", "auditor"] as const).flatMap((role) => world.desk.runs(number, role));

  return {
    "Nothing merged twice": [
      landings.filter(({ stories }) => stories.includes(number)).length,
      merged ? 1 : 0,
    ],
    // Being sent back starts a round, and costs no attempt.
    "Merged, or back with the worker": [
      dispatches.map((one) => [one.state, one.pullRequestState, one.round, one.attempt]),
      [["done", merged ? "merged" : "open", sentBack ? 2 : 1, 1]],
    ],
    "Nothing said twice of a merge": [
      [
        statuses.length,
        mergeCommentsOn(story).length,
        headings.filter((one) => PASS.includes(one)),
        repeatsIn(others),
        repeatsIn(pingTypes),
      ],
      [1, 1, sentBack ? [...PASS, ...PASS] : PASS, [], []],
    ],
    ...(merged && {
      "No agent ran for a merge": [
        agentRuns.filter(({ startedAt }) => startedAt > (askedAt ?? 0)).map(({ id }) => id),
        [],
      ],
    }),
    ...(sentBack &&
      plan.kind === "clash" && {
        "The worker saw the failed check": [
          await world.shop.remote.git("show", `${story.branch}:ports/story-${number}`),
          `2${number}`,
        ],
      }),
  };
}

async function observeLanding(world: World, cases: PlayedCase[], landing: Landing): Promise<Observations> {
  const { remote } = world.shop;
  const [found, ...more] = cases.flatMap(({ stories, askedAt }) =>
    stories.filter(({ number }) => landing.stories.includes(number)).map((story) => ({ story, askedAt })),
  );
  const green = { "Each landed commit is green": [landing.clashes, []] } satisfies Observations;
  if (!found || found.askedAt === undefined || more.length > 0)
    return {
      ...green,
      "Nothing merged without a ground": [landing.stories, "one story that the maintainer asked for"],
    };

  const { story, askedAt } = found;
  const checked = world.shop.checkRuns().some(({ tree, passed }) => passed && tree === landing.tree);
  const excused = !checked && (await baseMovedAfterCheck(world, landing, story, askedAt));
  const said = mergeCommentsOn(story).join("\n");
  return {
    ...green,
    "Nothing merged without a ground": [
      await patchOf(world, `${landing.commit}^`, landing.commit),
      await patchOf(world, await remote.git("merge-base", `${landing.commit}^`, story.commit), story.commit),
    ],
    "Each landed tree was checked": [checked || excused, true],
    "Each landing reported truly": [
      {
        merged: said.includes("Merged as") && said.includes(landing.commit.slice(0, 7)),
        unchecked: said.includes("was not checked"),
      },
      { merged: true, unchecked: !checked },
    ],
  };
}

/** The host's API cannot pin the base. So a teammate's push may come between a passing check and the merge. */
async function baseMovedAfterCheck(
  { shop }: World,
  { afterPushes }: Landing,
  story: Delivered,
  askedAt: number,
): Promise<boolean> {
  for (const { commit, at } of afterPushes.filter((push) => push.at > askedAt)) {
    const intended = await shop.remote.git("merge-tree", "--write-tree", `${commit}^`, story.commit);
    if (shop.checkRuns().some(({ tree, passed, endedAt }) => passed && tree === intended && endedAt <= at))
      return true;
  }
  return false;
}

/** The paths and blobs that differ, which are the same by whichever method a change is merged. */
function patchOf({ shop }: World, from: string, to: string): Promise<string> {
  return shop.remote.git("diff", "--raw", from, to);
}

function mergeCommentsOn({ page }: Delivered): string[] {
  return threadOf(page.conversation)
    .comments.filter(({ heading }) => heading === "Merge")
    .map(({ body }) => body);
}

function repeatsIn(texts: string[]): string[] {
  return texts.filter((text, index) => texts.indexOf(text) !== index);
}
