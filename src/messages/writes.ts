import type { Effect } from "../dispatch/decision.js";
import type { Activity, Dispatch } from "../dispatch/model/dispatch.js";
import type { TrackerWrite } from "../dispatch/model/tracker-write.js";
import { asksPerson } from "../dispatch/waits.js";
import { changeTitle } from "./change.js";
import { failingCiComment } from "./comments/failing-ci.js";
import { helpText } from "./comments/help.js";
import { mergeComment } from "./comments/merge.js";
import { relayComment } from "./comments/relay.js";
import {
  noticeComment,
  questionComment,
  requestComment,
  taskChangedComment,
  workReportComment,
} from "./comments/short.js";
import { statusBody, statusDetails, statusText } from "./comments/status.js";
import { stuckComment } from "./comments/stuck.js";
import { threadReplyComment } from "./comments/thread-reply.js";
import { approvalComment, verdictComment } from "./comments/verdict.js";
import { paragraphs, renderWithin, type Room } from "./layout.js";
import { sessionPlan, whatComesNext } from "./sections/steps.js";

export type Said = Exclude<Effect, { kind: "run" | "alert" | "resend" | "tidy" | "inspect" }>;

type Post = Extract<Effect, { kind: "post" }>;

const COMMENTS: Record<Post["comment"], (dispatch: Dispatch, room: Room, post: Post) => string> = {
  "work-report": workReportComment,
  verdict: verdictComment,
  question: questionComment,
  approval: approvalComment,
  request: requestComment,
  "ci-failing": failingCiComment,
  "task-changed": taskChangedComment,
  "base-lost": (dispatch, room) => paragraphs("## Notice", statusText(dispatch, room)),
};

/** What an effect says or does on the issue. `publicUrl` is where the dashboard is. */
export function writeFor(effect: Said, limit: number, publicUrl?: string): TrackerWrite {
  const comment = (render: (room: Room) => string): TrackerWrite => ({
    kind: "comment",
    body: renderWithin(limit, render),
  });
  switch (effect.kind) {
    case "announce":
      return { ...status(effect.dispatch, limit, publicUrl), repeat: effect.repeat };
    case "show-status":
      return status(effect.dispatch, limit, publicUrl, effect.activity);
    case "post":
      return comment((room) => COMMENTS[effect.comment](effect.dispatch, room, effect));
    case "notice":
      return comment((room) => noticeComment(effect.text, room));
    case "relay":
      return comment((room) => relayComment(effect, room));
    case "escalate":
      return comment((room) => stuckComment(effect.dispatch, effect.failures, room));
    case "answer":
      return answer(effect.session, limit, (room) =>
        effect.from === "worker" ? room.quote(effect.text) : room.inline(effect.text),
      );
    case "explain":
      return answer(effect.session, limit, (room) => explanation(effect, room));
    case "thread-reply": {
      const body = renderWithin(limit, (room) => threadReplyComment(effect, room));
      return { kind: "thread-reply", thread: effect.thread, body };
    }
    case "show-merge": {
      const body = renderWithin(limit, (room) => mergeComment(effect, room));
      return { kind: "merge-status", body, delayId: effect.merge.delay?.id };
    }
    case "react":
      return { kind: "reaction", comment: effect.comment };
    case "advance-issue":
      return effect.to === "delivered" ? delivered(effect.dispatch) : { kind: `work-${effect.to}` };
  }
}

/** With a session, the answer ends that session in place of a comment. */
function answer(session: string | null, limit: number, render: (room: Room) => string): TrackerWrite {
  if (session !== null) return { kind: "refusal", session, body: renderWithin(limit, render) };
  return { kind: "comment", body: renderWithin(limit, (room) => paragraphs("## Answer", render(room))) };
}

function explanation({ topic, dispatch }: Extract<Effect, { kind: "explain" }>, room: Room): string {
  if (topic === "help") return helpText();
  return dispatch
    ? paragraphs(`It is **${dispatch.state}**.`, statusDetails(dispatch, room), whatComesNext(dispatch))
    : "No work was started on this issue.";
}

function status(
  dispatch: Dispatch,
  limit: number,
  publicUrl?: string,
  activity?: Activity,
): Extract<TrackerWrite, { kind: "status" }> {
  const { id, state, session, reason, choices, delivery } = dispatch;
  const links = [
    { label: "Pull request", url: delivery?.pullRequest },
    { label: "Dashboard", url: publicUrl && `${publicUrl}/#/dispatches/${id}` },
  ].flatMap(({ label, url }) => (url ? [{ label, url }] : []));
  return {
    kind: "status",
    state,
    session,
    summary: renderWithin(limit, (room) => statusText(dispatch, room)),
    body: renderWithin(limit, (room) => statusBody(dispatch, room)),
    activity,
    choices: asksPerson(reason) ? choices : undefined,
    links,
    plan: sessionPlan(dispatch),
  };
}

function delivered(dispatch: Dispatch): TrackerWrite {
  const url = dispatch.delivery?.pullRequest;
  const pullRequest = url ? { url, title: changeTitle(dispatch) } : null;
  return { kind: "work-delivered", pullRequest, session: dispatch.session };
}
