// Memos are stored as a hidden line in each of the bot's comments.
import type { Issue } from "../../dispatch/model/issue.js";
import type { Memo } from "../../dispatch/model/memo.js";
import type { FoundMemo } from "../tracker.js";
import { memoIn } from "./marker.js";

export function latestMemoIn(ours: { body: string }[]): Memo | null {
  return ours
    .flatMap(({ body }) => memoIn(body) ?? [])
    .reduce<Memo | null>((one, other) => (one && one.revision > other.revision ? one : other), null);
}

/** Takes the bot's comments on any of a repo's issues. */
export function latestMemoOfEach(
  ours: { body: string; issue_url: string }[],
  issueAt: (url: string) => Promise<Issue | null>,
): FoundMemo[] {
  return [...new Set(ours.map((comment) => comment.issue_url))].flatMap((url) => {
    const memo = latestMemoIn(ours.filter((comment) => comment.issue_url === url));
    return memo ? [{ memo, findIssue: () => issueAt(url) }] : [];
  });
}
