import { z } from "zod";
import type { SharedState } from "../../../store/shared-state.js";
import type { TrackerClock } from "../../clock.js";
import type { Collect } from "../../tracker.js";
import type { Api } from "../api/client.js";
import { parseJson } from "../../bodies.js";
import type { People } from "../people.js";
import { findComments, findPrompts, findSessions } from "./conversations.js";
import { wasAssignmentHeard } from "./known-assignments.js";
import { changesTo, creation, readChangedIssues, vetted } from "./issues.js";

const CURSOR = "linear:sweep";
/** Allows for lists that lag behind. */
const OVERLAP_MS = 120_000;
const cursorSchema = z.object({ first: z.number(), last: z.number() });

interface Parts {
  api: Api;
  people: People;
  shared: SharedState;
  clock: TrackerClock;
}

export async function sweep(
  { api, people, shared, clock }: Parts,
  collect: Collect,
  signal: AbortSignal,
): Promise<void> {
  const stored = await shared.get(CURSOR);
  if (stored === null) {
    const now = await clock.now();
    return shared.set(CURSOR, JSON.stringify({ first: now, last: now }));
  }

  const began = performance.now();
  const { first, last } = cursorSchema.parse(parseJson(stored));
  const bot = await people.bot(signal);
  const scope = { api, bot, people, first, since: Math.max(first, last - OVERLAP_MS), signal };
  const comments = await findComments(scope);
  const prompts = bot.app ? await findPrompts(scope) : [];
  const sessions = bot.app ? await findSessions(scope) : [];
  // Issues are read last, so that their history covers every edit to the text that the others came with.
  const issues = await readChangedIssues(scope);

  const standing = await Promise.all(
    [...sessions, ...prompts].map((each) => vetted(scope, each, issues.get(each.notice.issue.id))),
  );
  const found = [
    ...standing.flat(),
    ...[...issues.values()].flatMap((issue) => changesTo(scope, issue)),
    ...comments,
  ];
  for (const created of [...issues.values()].flatMap((issue) => creation(scope, issue))) {
    if (!(await wasAssignmentHeard(shared, created.notice.issue.id))) found.push(created);
  }
  for (const { key, notice } of found.sort((a, b) => a.notice.at - b.notice.at)) await collect(key, notice);
  // Worked out only now, since the replies have just set the clock.
  const beganAt = Math.floor(clock.estimate() - (performance.now() - began));
  await shared.set(CURSOR, JSON.stringify({ first, last: beganAt }));
}
