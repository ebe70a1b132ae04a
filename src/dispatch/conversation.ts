import type { Dispatch } from "./dispatch.js";

// What people have said, and in what order.

export const REMEMBERED_COMMENTS = 200;

export function withReply(dispatch: Dispatch, reply: Dispatch["replies"][number]): Dispatch {
  const others = dispatch.replies.filter(({ id }) => id !== reply.id);
  return { ...dispatch, replies: [...others, reply].slice(-REMEMBERED_COMMENTS) };
}

export function hasUnreadReplies(dispatch: Dispatch): boolean {
  return unreadReplies(dispatch).length > 0;
}

export function unreadReplies({ replies, task }: Dispatch): Dispatch["replies"] {
  return replies.filter((reply) => !reply.aside && !task?.remarks.some((remark) => remark.id === reply.id));
}

/** GitHub stamps events in whole seconds, so the same second counts as after. */
export function isSince(at: number, moment: number): boolean {
  return at >= Math.floor(moment / 1000) * 1000;
}
