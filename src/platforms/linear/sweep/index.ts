import { z } from "zod";
import { parseJson } from "../../bodies.js";
import type { Collect } from "../../tracker.js";
import type { LinearContext } from "../context.js";
import { findComments, findPrompts, findSessions } from "./conversations.js";
import { changesTo, checkAgainstHistory, creation, readChangedIssues } from "./issues.js";
import { isAssignmentKnown } from "./known-assignments.js";

const CURSOR = "linear:sweep";
/** Allows for lists that lag behind. */
const OVERLAP_MS = 120_000;
const cursorSchema = z.object({ first: z.number(), last: z.number() });

export async function sweep(linear: LinearContext, collect: Collect): Promise<void> {
  const { people, shared, clock, signal } = linear;
  const stored = await shared.get(CURSOR);
  if (stored === null) {
    const now = await clock.now();
    return shared.set(CURSOR, JSON.stringify({ first: now, last: now }));
  }

  const began = performance.now();
  const { first, last } = cursorSchema.parse(parseJson(stored));
  const bot = await people.bot(signal);
  const context = { ...linear, bot, first, since: Math.max(first, last - OVERLAP_MS) };
  const comments = await findComments(context);
  const prompts = bot.app ? await findPrompts(context) : [];
  const sessions = bot.app ? await findSessions(context) : [];
  // Issues are read last, so that their history covers every edit to the text that the others came with.
  const issues = await readChangedIssues(context);

  const current = await Promise.all(
    [...sessions, ...prompts].map((each) =>
      checkAgainstHistory(context, each, issues.get(each.payload.issue.id)),
    ),
  );
  const found = [
    ...current.flat(),
    ...[...issues.values()].flatMap((issue) => changesTo(context, issue)),
    ...comments,
  ];
  for (const created of [...issues.values()].flatMap((issue) => creation(context, issue))) {
    if (!(await isAssignmentKnown(shared, created.payload.issue.id))) found.push(created);
  }
  for (const { key, payload } of found.sort((a, b) => a.payload.at - b.payload.at))
    await collect(key, payload);
  // Computed last, because this sweep's responses have just set the clock.
  const beganAt = Math.floor(clock.estimate() - (performance.now() - began));
  await shared.set(CURSOR, JSON.stringify({ first, last: beganAt }));
}
