import type { Effect } from "../decision.js";
import type { Dispatch } from "../model/dispatch.js";

// Each change that shows on the issue has a revision, which goes out with it in a memo. A revision on the issue that
// the dispatch does not know was made by a store that has since been lost, or restored from a backup.

const REMEMBERED = 20;

export function revisionOf({ revisions, updatedAt }: Dispatch): number {
  return revisions.at(-1) ?? updatedAt;
}

/** A revision is the time of its change, unless the clock has gone back. */
export function withNextRevision(
  before: Dispatch | null,
  after: Dispatch,
  effects: Effect[],
  now: number,
): Dispatch {
  const based = before && after.revisions.length === 0 ? withRevisionNoted(after, revisionOf(before)) : after;
  if (before && !effects.some(showsOnIssue)) return { ...based, updatedAt: now };
  const latest = Math.max(now - 1, ...based.revisions);
  return { ...withRevisionNoted(based, latest + 1), updatedAt: now };
}

/** Retries and progress get no revision: there can be any number, and they would push out the ones that recovery compares. */
function showsOnIssue(effect: Effect): boolean {
  if (effect.kind === "show-status") return effect.activity === undefined;
  return !["run", "alert", "inspect", "show-merge"].includes(effect.kind);
}

export function withRevisionNoted(dispatch: Dispatch, revision: number): Dispatch {
  return { ...dispatch, revisions: [...dispatch.revisions, revision].slice(-REMEMBERED) };
}

export function isUnknownRevision(dispatch: Dispatch | null, revision: number): boolean {
  if (!dispatch) return true;
  const { revisions, recoveredAt } = dispatch;
  const forgotten = revisions.length === REMEMBERED && revision < Math.min(...revisions);
  const known = revisions.includes(revision) || revision === revisionOf(dispatch);
  return !known && !forgotten && revision > recoveredAt;
}
