import { type Dispatch, isSamePullRequest } from "./dispatch.js";
import type { Commanded } from "./events.js";
import type { Task, TaskComment } from "./issue.js";
import type { OpenReview } from "./reviews.js";

// The replies to a dispatch, and their order among the task's comments.

export const REMEMBERED_COMMENTS = 200;

export type Reply = Dispatch["replies"][number];

export function withReply(dispatch: Dispatch, reply: Reply): Dispatch {
  const others = dispatch.replies.filter(({ id }) => id !== reply.id);
  return { ...dispatch, replies: [...others, reply].slice(-REMEMBERED_COMMENTS) };
}

export function hasUnreadReplies(dispatch: Dispatch): boolean {
  return unreadReplies(dispatch).length > 0;
}

export function unreadReplies({ replies, task }: Dispatch): Dispatch["replies"] {
  return replies.filter((reply) => !reply.aside && !task?.remarks.some((remark) => remark.id === reply.id));
}

/** The unsettled reviews of the open pull request. */
export function openReviews({ reviews = [], replies, delivery }: Dispatch): OpenReview[] {
  const url = delivery?.state === "open" ? delivery.pullRequest : null;
  return reviews.filter(
    ({ id, place }) => isSamePullRequest(url, place.url) && replies.some((reply) => reply.id === id),
  );
}

/** The open reviews that are part of the worker's task. */
export function givenReviews(dispatch: Dispatch): OpenReview[] {
  return openReviews(dispatch).filter(({ id }) => dispatch.task?.remarks.some((remark) => remark.id === id));
}

/** The requests that a reading of the issue does not find, such as reviews and an operator's replies. */
export function offIssueReplies({ replies, task }: Dispatch): Reply[] {
  const onIssue = new Set(task?.remarks.flatMap(({ id, digest }) => (digest ? [id] : [])));
  return replies.filter(({ id, digest, aside }) => !digest && !aside && !onIssue.has(id));
}

/** The task with the replies merged in by time, since agents are told that a later comment overrides an earlier one. */
export function withReplies(task: Task, replies: Reply[]): Task {
  const arrivals = new Map(replies.map(({ id }, index) => [id, index]));
  const cameLater = (one: TaskComment, reply: TaskComment): boolean =>
    (arrivals.get(one.id) ?? -1) > (arrivals.get(reply.id) ?? -1);
  // Within one second the timestamps are unreliable, so the order of arrival decides.
  const isLater = (one: TaskComment, reply: TaskComment): boolean =>
    one.at === undefined || reply.at === undefined || (arrivals.has(one.id) && isSameSecond(one.at, reply.at))
      ? cameLater(one, reply)
      : one.at > reply.at;

  let { remarks } = task;
  for (const reply of replies.map(remarkOf)) {
    const known = remarks.find(({ id }) => id === reply.id);
    // The tracker's copy of an answer lacks its question.
    const remark = { ...(known ?? reply), ...(reply.question && { question: reply.question }) };
    const first = remarks.findIndex((one) => one === known || (!known?.digest && isLater(one, remark)));
    remarks = remarks.filter((one) => one !== known).toSpliced(first === -1 ? Infinity : first, 0, remark);
  }
  return { ...task, remarks };
}

/**
 * Gives a time to the replies that were stored without one, before `read` replaces the task that shows their place.
 * Each is put just after the last thing that is known to have come before it.
 */
export function datedReplies({ replies, task, createdAt, updatedAt }: Dispatch, read: Task): Reply[] {
  const times = new Map(read.remarks.map(({ id, at }) => [id, at]));
  const given = task?.remarks ?? [];
  let latest = createdAt;
  return replies.map((reply, index) => {
    const place = given.findIndex(({ id }) => id === reply.id);
    const earlier = given.slice(0, place).map(({ id }) => times.get(id) ?? 0);
    const later = replies.slice(index + 1).map(({ id, at }) => at ?? times.get(id) ?? Infinity);
    const guess = Math.min(Math.max(latest, ...(place === -1 ? [updatedAt] : earlier)), ...later);
    latest = reply.at ?? times.get(reply.id) ?? guess;
    return { ...reply, at: latest };
  });
}

function remarkOf({ aside: _aside, passing: _passing, relayed: _relayed, ...remark }: Reply): TaskComment {
  return remark;
}

function isSameSecond(one: number, other: number): boolean {
  return isSince(one, other) && isSince(other, one);
}

/** Some trackers stamp events in whole seconds, so the same second counts as after. */
export function isSince(at: number, time: number): boolean {
  return at >= Math.floor(time / 1000) * 1000;
}

/** Whether a command was written before `time`. Only a comment can arrive late. */
export function predates({ via, at }: Commanded, time: number): boolean {
  return via === "comment" && !isSince(at, time);
}
