import { instructionIn, mentions } from "../../addressing.js";
import { markerOf } from "../../forge/marker.js";
import { nullOnStatus } from "../../forge/rejections.js";
import { commentKey, wasRead } from "../../forge/sweep.js";
import { authorshipIn } from "../authorisation.js";
import type { GiteaContext } from "../context.js";
import { listComments, listTimeline } from "../issues/requests.js";
import { type GiteaIssue, hasLabel, isAssignedTo, issueOf, textOf, wasEdited } from "../issues/shapes.js";
import type { GiteaPayload } from "../webhooks/payload.js";
import { reduceComment } from "../webhooks/reduce.js";
import { cameByWebhook, toggleIn } from "../webhooks/toggles.js";

export interface MissedWebhook {
  key: string;
  at: number;
  /** The id of its entry in the timeline, which orders the events of one second. */
  position: number;
  payload: GiteaPayload;
}

/** The payloads that the webhooks of one issue or pull request would have carried since `from`. */
export async function missedOn(
  context: GiteaContext,
  issue: GiteaIssue,
  from: number,
): Promise<MissedWebhook[]> {
  const missed = [...(await comments(context, issue, from)), ...closing(issue)];
  if (!issue.pull_request)
    missed.push(...(await opening(context, issue)), ...(await toggles(context, issue, from)));
  return missed.filter(({ at }) => at >= from).toSorted((a, b) => a.position - b.position);
}

async function opening({ config, bot }: GiteaContext, issue: GiteaIssue): Promise<MissedWebhook[]> {
  if (issue.state !== "open" || markerOf(issue.body) !== null) return [];
  if (!(await mentions(issue.body, [(await bot()).login]))) return [];
  const at = Date.parse(issue.created_at);
  const common = { issue: issueOf(issue), at, sender: issue.user, readLater: { author: issue.user } };
  const payload = { action: "opened", ...common, text: textOf(config.url, issue) } as const;
  return [{ key: `opened:${issue.id}`, at, position: 0, payload }];
}

/** Reported for every issue, because any of them may block a dispatch. */
function closing(closed: GiteaIssue): MissedWebhook[] {
  if (closed.state === "open" || !closed.closed_at) return [];
  const issue = issueOf(closed);
  const at = Date.parse(closed.closed_at);
  const payload: GiteaPayload = closed.pull_request
    ? { action: "pull", names: [issue.identifier] }
    : { action: "closed", issue, at, sender: null };
  const key = `${closed.pull_request?.merged ? "merged" : "closed"}:${issue.id}:${at}`;
  return [{ key, at, position: Number.MAX_SAFE_INTEGER, payload }];
}

/** Only the last change of the assignment, and of the label, counts. Otherwise one person's could be credited to another. */
async function toggles(context: GiteaContext, listed: GiteaIssue, from: number): Promise<MissedWebhook[]> {
  const { url, label } = context.config;
  const bot = await context.bot();
  const issue = issueOf(listed);
  const timeline = await listTimeline(context, issue, from);
  const holds = { assignment: isAssignedTo(listed, bot), label: hasLabel(listed, label) };
  const missed: MissedWebhook[] = [];
  for (const trigger of ["assignment", "label"] as const) {
    const added = holds[trigger];
    const entry = timeline.findLast((one) => toggleIn(one, bot, label)?.trigger === trigger);
    if (!entry || toggleIn(entry, bot, label)?.added !== added || (added && listed.state !== "open"))
      continue;
    const at = Date.parse(entry.created_at);
    // An entry that is newer than the listed text is left for the next sweep.
    if (at > Date.parse(listed.updated_at) || (await cameByWebhook(context, entry))) continue;
    const later = { text: textOf(url, listed), readLater: { author: listed.user } };
    const payload = { action: "toggled", trigger, added, issue, at, sender: entry.user, ...later } as const;
    missed.push({ key: `event:${entry.id}`, at, position: entry.id, payload });
  }
  return missed;
}

async function comments(context: GiteaContext, issue: GiteaIssue, from: number): Promise<MissedWebhook[]> {
  if (issue.comments === 0) return [];
  const { url, label } = context.config;
  const bot = await context.bot();
  const authorship = authorshipIn(context, issue.repository.full_name);
  const concernsUs =
    !issue.pull_request &&
    (isAssignedTo(issue, bot) || hasLabel(issue, label) || (await wasRead(context, issueOf(issue))));
  const missed: MissedWebhook[] = [];
  for (const comment of (await nullOnStatus([404], listComments(context, issueOf(issue), from))) ?? []) {
    const reduced = reduceComment(url, issue, comment);
    if (
      reduced.action === "echoed" ||
      !(concernsUs || (await instructionIn(comment.body, [bot.login], false)))
    )
      continue;
    if (wasEdited(comment) && (await authorship.outsidersEditAll())) continue;
    const payload =
      reduced.action === "commented" ? { ...reduced, readLater: { author: issue.user } } : reduced;
    missed.push({ key: commentKey(String(comment.id)), at: reduced.at, position: comment.id, payload });
  }
  return missed;
}
