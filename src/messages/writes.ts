import type { Effect } from "../dispatch/decision.js";
import type { Dispatch } from "../dispatch/dispatch.js";
import type { TrackerWrite } from "../trackers/tracker.js";
import { changeTitle } from "./change.js";
import { answerComment, questionComment, workReportComment } from "./comments.js";
import { fitted, type Room } from "./layout.js";
import { statusBody, statusText } from "./status.js";
import { stuckComment } from "./stuck.js";
import { approvalComment, verdictComment } from "./verdict.js";

const COMMENTS = {
  "work-report": workReportComment,
  verdict: verdictComment,
  question: questionComment,
  approval: approvalComment,
};

/** What an effect says or does on the issue. */
export function writeFor(
  effect: Exclude<Effect, { kind: "run" | "alert" | "resend" | "tidy" }>,
  limit: number,
): TrackerWrite {
  const comment = (render: (room: Room) => string): TrackerWrite => ({
    kind: "comment",
    body: fitted(limit, render),
  });
  switch (effect.kind) {
    case "announce":
    case "show-status":
      return status(effect.dispatch, limit);
    case "post":
      return comment((room) => COMMENTS[effect.comment](effect.dispatch, room));
    case "escalate":
      return comment((room) => stuckComment(effect.dispatch, effect.failures, room));
    case "answer":
      if (effect.session === null) return comment((room) => answerComment(effect, room));
      return {
        kind: "refusal",
        session: effect.session,
        body: fitted(limit, (room) => room.inline(effect.text)),
      };
    case "advance-issue":
      return effect.to === "started" ? { kind: "work-started" } : delivered(effect.dispatch);
  }
}

function status(dispatch: Dispatch, limit: number): TrackerWrite {
  return {
    kind: "status",
    state: dispatch.state,
    session: dispatch.session,
    summary: fitted(limit, (room) => statusText(dispatch, room)),
    body: fitted(limit, (room) => statusBody(dispatch, room)),
  };
}

function delivered(dispatch: Dispatch): TrackerWrite {
  const url = dispatch.delivery?.pullRequest;
  const pullRequest = url ? { url, title: changeTitle(dispatch) } : null;
  return { kind: "work-delivered", pullRequest, session: dispatch.session };
}
