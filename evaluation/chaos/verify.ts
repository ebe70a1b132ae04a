import { isDeepStrictEqual } from "node:util";
import { z } from "zod";
import { EXPECTED, threadOf, titleOf } from "./expected.js";
import { needlessRepeats } from "./repeats.js";
import type { Told } from "./stories.js";
import type { World } from "./world.js";

/** One promise: how many things were looked at, and what was wrong with them. */
export interface Check {
  name: string;
  checked: number;
  problems: string[];
}

/** By the name of the check. */
export type Observations = Record<string, [found: unknown, wanted: unknown]>;

export class Checks {
  private readonly byName = new Map<string, Check>();

  add(subject: string, observations: Observations): void {
    for (const [name, [found, wanted]] of Object.entries(observations)) {
      const check = this.byName.get(name) ?? { name, checked: 0, problems: [] };
      this.byName.set(name, check);
      check.checked += 1;
      if (!isDeepStrictEqual(found, wanted))
        check.problems.push(`${subject}: ${JSON.stringify(found)}, not ${JSON.stringify(wanted)}`);
    }
  }

  all(): Check[] {
    return [...this.byName.values()];
  }
}

const listSchema = z.object({
  items: z.array(
    z.object({
      state: z.string(),
      reason: z.string().nullable(),
      round: z.number(),
      attempt: z.number(),
      pullRequestState: z.string().nullable(),
    }),
  ),
});

/** Looks only at what users can see: the trackers, the remote, the pings and the API. */
export async function verify(world: World, stories: Told[]): Promise<Check[]> {
  const checks = new Checks();
  for (const told of stories) {
    const { number, kind, fault } = told.story;
    const who = `${told.issue.identifier} (story ${number}, ${kind}, ${fault?.kind ?? "no fault of its own"})`;
    checks.add(who, await observe(world, told));
  }
  return [...checks.all(), await auditedCommits(world, stories), needlessRepeats(world, stories)];
}

async function observe(world: World, told: Told): Promise<Observations> {
  const { story, issue, superseded, stalls } = told;
  const { state, reason, attempt, pullRequest, ...expected } = EXPECTED[story.kind];
  const dispatches = await dispatchesOf(world, issue.identifier);
  const { statuses, comments } = threadOf(issue);
  const pulls = world.github.pullRequests().filter(({ title }) => title.includes(titleOf(story)));
  const pings = world.pings
    .messages()
    .filter(({ data }) => JSON.stringify(data.issue).includes(titleOf(story)));
  // An outage that lasts is pinged about, in the name of whichever dispatch meets it first.
  const ownPings = pings.filter(({ data }) => data.reason !== "outage");
  // A ping may be sent again, but only under the same id, by which its receiver knows it.
  const distinctPings = new Map(ownPings.map(({ id, type }) => [id, type]));
  const speaksOfItsAttempt = ({ heading, body }: (typeof comments)[number]): boolean =>
    heading === "Question" ||
    body.replaceAll("\\", "").includes(`story-${story.number}-attempt-${/\d+/.exec(heading)?.[0]}.txt`);

  return {
    "Story ran to its end": [stalls, []],
    "Right state": [
      dispatches.map((one) => [one.state, one.reason, one.pullRequestState]),
      [[state, reason, pullRequest]],
    ],
    "Right round and attempt": [dispatches.map((one) => [one.round, one.attempt]), [[1, attempt]]],
    "Each comment once, in order": [comments.map(({ heading }) => heading), expected.comments],
    "Comments tell of their own attempt": [comments.filter((comment) => !speaksOfItsAttempt(comment)), []],
    "One status, showing the ending": [
      statuses.map(({ heading, body }) => [heading, body.includes("pull request was closed")]),
      [[`Countersign: ${state}`, pullRequest === "closed"]],
    ],
    "Each pull request once": [pulls.map((pull) => pull.state), pullRequest ? [pullRequest] : []],
    "Pinged if stuck or waiting": [[...distinctPings.values()], expected.pings],
    ...(superseded.length > 0 && {
      "No superseded run counted": [
        superseded.filter((id) => comments.some(({ body }) => body.includes(id))),
        [],
      ],
    }),
  };
}

export async function dispatchesOf(
  { nodes, apiToken }: World,
  issue: string,
): Promise<z.infer<typeof listSchema>["items"]> {
  const url = `${nodes[0]?.url}/api/v1/dispatches?issue=${encodeURIComponent(issue)}`;
  const ask = (): Promise<Response> => fetch(url, { headers: { authorization: `Bearer ${apiToken}` } });
  let response = await ask();
  // The API gives up on Redis within a second, which a busy machine can take.
  for (let tries = 1; response.status >= 500 && tries < 5; tries += 1) response = await ask();
  if (!response.ok) throw new Error(`${url} answered ${response.status}: ${await response.text()}`);
  return listSchema.parse(await response.json()).items;
}

/** The reflog brings in commits that were on a branch only for a while. */
async function auditedCommits({ remote, desk }: World, stories: Told[]): Promise<Check> {
  const commits = (await remote.git("rev-list", "--branches", "--reflog", "^main"))
    .split("\n")
    .filter(Boolean);
  const passed = desk.passedCommits();
  const problems = commits
    .filter((commit) => !passed.has(commit))
    .map((commit) => `no auditor passed ${commit}`);
  const branches = (await remote.branches()).filter((name) => name.startsWith("countersign/")).length;
  const delivered = stories.filter(({ story }) => EXPECTED[story.kind].pullRequest).length;
  if (branches !== delivered) problems.push(`${branches} branches, not ${delivered}`);
  if ((await remote.git("rev-list", "--count", "main")) !== "1") problems.push("main has moved");
  return { name: "Only audited commits on branches", checked: commits.length, problems };
}
