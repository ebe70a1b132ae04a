import { type Decision, type DecisionContext, type Effect, serviceAnswer } from "../decision.js";
import { givenReviews, openReviews, REMEMBERED_COMMENTS } from "../model/conversation.js";
import type { Dispatch } from "../model/dispatch.js";
import type { Commanded, Event, PullInspected } from "../model/events.js";
import { hasSameReaders } from "../model/issue.js";
import type { OpenReview, ReviewSeen, RoundEnding, ThreadReply } from "../model/reviews.js";
import { hasEnded } from "../model/states.js";
import { continueWork } from "./commands/replies.js";

// The conversation on a pull request: reviews that ask for work, and what is said back to them.

type AnswerEffect = Extract<Effect, { kind: "answer" }>;

/** Adds what an event means for the pull request's reviews to the decision that the other rules have made. */
export function withReviews(
  before: Dispatch | null,
  event: Event,
  decision: Decision,
  context: DecisionContext,
): Decision {
  const { dispatch, ignored } = decision;
  if (!before || !dispatch || ignored) return decision;
  if (event.type === "pull-inspected") return takeReviews(before, event, decision, context);
  const replies = event.type === "step-finished" ? event.threadReplies : undefined;
  const noted = replies && dispatch.reviews ? withThreadReplies(dispatch, replies) : dispatch;
  return replyToThreads(before, noted, decision.effects.map(withVerdictPlaced));
}

function takeReviews(
  before: Dispatch,
  { reviews = [] }: PullInspected,
  decision: Decision,
  context: DecisionContext,
): Decision {
  return reviews
    .filter(({ id }) => !before.delivery?.heard.includes(id))
    .reduce((taken, review) => takeReview(taken, review, context), decision);
}

/** A mention is a reply like one in a comment: it can end a wait, and does not count towards `maxFollowUps`. */
function takeReview(
  decision: Decision,
  { mention, ...review }: ReviewSeen,
  context: DecisionContext,
): Decision {
  const { dispatch: known, effects } = decision;
  if (!known?.delivery) return decision;
  const reviews = [...openReviews(known).filter(({ id }) => id !== review.id), review];
  if (mention === undefined) return { dispatch: { ...known, reviews }, effects };

  const { id, by, at, place } = review;
  const withId = (ids: string[]): string[] => [...ids, id].slice(-REMEMBERED_COMMENTS);
  const delivery = { ...known.delivery, heard: withId(known.delivery.heard) };
  const dispatch = { ...known, reviews, delivery, heard: withId(known.heard) };
  const act = { issue: dispatch.issue, place, by, at, issueText: null, session: null };
  const reply: Commanded = { type: "commanded", via: "comment", verb: "reply", id, text: mention, ...act };
  const next = continueWork(dispatch, reply, context);
  const said = next.ignored ? [serviceAnswer(place, next.ignored.detail)] : next.effects;
  return { dispatch: next.dispatch, effects: [...effects, ...said] };
}

/** Replaces the earlier replies, since a later attempt may have undone what they describe. */
function withThreadReplies(dispatch: Dispatch, replies: ThreadReply[]): Dispatch {
  const reviews = dispatch.reviews?.map((review) => ({
    ...review,
    threads: review.threads.map(({ id }) => ({
      id,
      text: replies.find(({ thread }) => thread === id)?.text,
    })),
  }));
  return { ...dispatch, reviews };
}

/** A failed verdict describes a task and work that the pull request's readers may have no right to see. */
function withVerdictPlaced(effect: Effect): Effect {
  if (effect.kind !== "post" || effect.comment !== "verdict") return effect;
  const { round, delivery, audit, issue } = effect.dispatch;
  const place = round.place ?? givenReviews(effect.dispatch)[0]?.place;
  if (!place || delivery?.state !== "open") return effect;
  return audit?.passed || hasSameReaders(issue, place) ? { ...effect, place } : effect;
}

/** A review stays open after a round that was stuck or stopped, so that the round that finishes it replies too. */
function replyToThreads(before: Dispatch, dispatch: Dispatch, effects: Effect[]): Decision {
  const [ended] = effects.flatMap((effect) =>
    effect.kind === "announce" && hasEnded(effect.dispatch.state) ? [effect.dispatch] : [],
  );
  if (!ended || hasEnded(before.state)) return { dispatch, effects };
  const answer = effects.find((one): one is AnswerEffect => one.kind === "answer" && one.from === "worker");
  const ending = endingOf(before, ended, effects, answer);
  const isSettled = ending.kind === "delivered" || ending.kind === "answered";
  const atEnd = { ...ended, reviews: dispatch.reviews };
  // A review that came too late for the worker is left to the round that follows, if one does.
  const reviews = !isSettled && hasEnded(dispatch.state) ? openReviews(atEnd) : givenReviews(atEnd);
  const [first] = reviews;
  if (!first) return { dispatch, effects };

  const { place } = first;
  const threads = new Map(reviews.flatMap((review) => review.threads).map(({ id, text }) => [id, text]));
  const answerInThread = answer && isOnlyQuestion(reviews, ended) ? answer.text : undefined;
  // Unless the worker is blocked, its words describe work that was not pushed.
  const quotesWorker = isSettled || (ending.kind === "stuck" && ended.reason === "blocked");
  const replies = [...threads].map(([thread, text]): Effect => ({
    kind: "thread-reply",
    issue: place,
    dispatch: ended,
    thread,
    ending,
    text: answerInThread ?? (quotesWorker ? text : undefined),
  }));
  const others = effects.flatMap((effect): Effect[] => {
    if (effect !== answer) return [effect];
    return answerInThread === undefined ? [{ ...answer, issue: place }] : [];
  });
  const left = openReviews(dispatch).filter(({ id }) => !isSettled || !reviews.some((one) => one.id === id));
  return { dispatch: { ...dispatch, reviews: left }, effects: [...others, ...replies] };
}

function endingOf(before: Dispatch, ended: Dispatch, effects: Effect[], answer?: AnswerEffect): RoundEnding {
  if (answer) return { kind: "answered" };
  if (!effects.some((effect) => effect.kind === "advance-issue" && effect.to === "delivered"))
    return { kind: ended.state === "stuck" ? "stuck" : "stopped" };
  const commit = ended.delivery?.commit;
  return { kind: "delivered", commit: commit && commit !== before.delivery?.commit ? commit : null };
}

/** Whether the comment that the worker answered is a review with a single thread, where the answer then belongs. */
function isOnlyQuestion([review, ...others]: OpenReview[], { task }: Dispatch): boolean {
  return others.length === 0 && review?.threads.length === 1 && task?.remarks.at(-1)?.id === review.id;
}
