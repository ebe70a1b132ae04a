import { pause } from "../../common/pause.js";
import { type Dispatch, dispatchIdOf } from "../../dispatch/model/dispatch.js";
import type { Verb } from "../../dispatch/model/events.js";
import type { Issue } from "../../dispatch/model/issue.js";
import { asksPerson, asksQuestion, waitOf } from "../../dispatch/waits.js";
import type { Services } from "../../engine/services.js";
import { statusSummary } from "../../messages/comments/status.js";
import { sendCommand } from "../../operator/commands.js";
import { dispatchOf } from "../../operator/local-issues.js";
import { loadComments } from "../../platforms/local/store.js";
import { keys } from "../../store/keys.js";
import { PROGRESS_AUTHOR, readTranscript } from "../../store/transcripts/stream.js";
import type { Dialog } from "../dialog.js";
import type { Ticker } from "../output/ticker.js";

const POLL_MS = 150;
const ALL = Number.MAX_SAFE_INTEGER;

/** How much of an issue's transcript and comments has been shown. */
export interface ShownSoFar {
  cursor: string;
  comments: number;
}

export async function currentPosition({ redis }: Services, { id, issue }: Dispatch): Promise<ShownSoFar> {
  const { next } = await readTranscript(redis, id, { limit: ALL });
  return { cursor: next, comments: (await loadComments(redis, issue.id)).length };
}

/** Shows progress and asks questions until the dispatch ends or is blocked. `brief` shows states only. */
export async function follow(
  services: Services,
  { dialog, ticker }: { dialog: Dialog; ticker: Ticker },
  issue: Issue,
  signal: AbortSignal,
  { brief = false, seen = { cursor: "0", comments: 0 } }: { brief?: boolean; seen?: ShownSoFar } = {},
): Promise<void> {
  let shown = "";
  while (!signal.aborted) {
    // The state is read first, so that nothing written before it is missed.
    const dispatch = await dispatchOf(services.redis, issue);
    if (!dispatch) throw new Error(`${issue.identifier} has no dispatch.`);
    const unwritten = await services.redis.exists(keys.writes(dispatch.id));
    if (!brief) seen = await showUpdates(services, dialog, dispatch, seen);
    const words = dispatch.state === "done" ? "The work passed its audit." : statusSummary(dispatch);
    const summary = `${issue.identifier} ${dispatch.state}: ${words}`;
    if (summary !== shown && !unwritten) {
      dialog.tell(summary);
      shown = summary;
    }
    ticker.showDispatch(dispatch, brief ? `${issue.identifier}: ` : "");
    const wait = waitOf(dispatch);
    // Of all the waits, only one for an agent's provider is likely to end soon by itself.
    if (!unwritten && (!dispatch.run || (wait && wait.endedBy !== "provider"))) {
      ticker.hideDispatch(dispatch.id);
      if (brief || !dialog.isInteractive || !asksPerson(dispatch.reason)) return;
      const answer = await answerTo(dispatch, dialog);
      if (!answer) return;
      // The question may have been answered from another terminal in the meantime.
      const now = await dispatchOf(services.redis, issue);
      if (now?.waitingSince !== dispatch.waitingSince || now.reason !== dispatch.reason) continue;
      const [verb, text] = answer;
      const { ignored } = await sendCommand(services, dispatch, {
        verb,
        text,
        seen: { commit: dispatch.audit?.commit, waitingSince: dispatch.waitingSince },
      });
      if (ignored) dialog.tell(ignored.detail);
    }
    await pause(POLL_MS, signal);
  }
  ticker.hideDispatch(dispatchIdOf(issue));
}

async function showUpdates(
  { redis }: Services,
  dialog: Dialog,
  { id, issue }: Dispatch,
  seen: ShownSoFar,
): Promise<ShownSoFar> {
  const { items, next } = await readTranscript(redis, id, { cursor: seen.cursor, limit: ALL });
  for (const entry of items) {
    // The ticker shows progress.
    if ("role" in entry && entry.role === PROGRESS_AUTHOR.role && entry.agent === PROGRESS_AUTHOR.agent)
      continue;
    if (["start", "text", "tool"].includes(entry.type)) dialog.tellTranscript(entry);
  }
  const comments = await loadComments(redis, issue.id, seen.comments);
  for (const { author, body } of comments) if (author === "countersign") dialog.tellMarkdown(body);
  return { cursor: next, comments: seen.comments + comments.length };
}

async function answerTo({ reason }: Dispatch, dialog: Dialog): Promise<[Verb, string] | null> {
  const isQuestion = asksQuestion(reason);
  for (;;) {
    const answer = await dialog.ask(isQuestion ? "Your answer:" : "Approve? [yes, no, or what to change]");
    if (answer === null) return null;
    if (!isQuestion && /^(?:y|yes|approve)$/i.test(answer)) return ["approve", ""];
    if (!isQuestion && /^no?$/i.test(answer))
      return reason === "permission_needed" ? ["reply", "No."] : ["stop", ""];
    if (answer !== "") return ["reply", answer];
  }
}
