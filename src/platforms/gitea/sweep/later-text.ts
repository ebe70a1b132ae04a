import { z } from "zod";
import { OutageError } from "../../../common/errors.js";
import type { Issue } from "../../../dispatch/model/issue.js";
import { parseJson } from "../../bodies.js";
import { addressOf } from "../../forge/names.js";
import { withoutIssueText } from "../../forge/trust.js";
import type { Ignored, TrackerEvent } from "../../tracker.js";
import { authorshipIn } from "../authorisation.js";
import type { GiteaContext } from "../context.js";
import { onlyWritersEdit } from "../issues/read.js";
import { fetchIssue, listTimeline, pathOf } from "../issues/requests.js";
import type { GiteaUser } from "../names.js";

const TIMEOUT_MS = 30_000;
const CHANGED = "The issue was edited after the request, and someone without write access can edit it.";
const UNKNOWN =
  "Someone without write access can edit the issue, and Gitea does not show whether they did after the request.";

const historySchema = z.object({ results: z.array(z.object({ name: z.string() })).nullable() });

/** A webhook carries the text that its sender saw, but the sweep reads the text later, when it may have been edited. */
export async function checkLaterEdits(
  context: GiteaContext,
  event: TrackerEvent,
  author: GiteaUser | null,
): Promise<TrackerEvent | Ignored> {
  const { issue, at } = event;
  const { repo, number } = addressOf(issue);
  const authorship = authorshipIn(context, repo);
  const isByAuthor = "by" in event && event.by.id === String(author?.id);
  if (isByAuthor ? !(await authorship.outsidersEditAll()) : await onlyWritersEdit(authorship, author))
    return event;

  const edits = await descriptionEdits(context, issue);
  if (!edits)
    return withoutIssueText(
      event,
      UNKNOWN,
      "Ask again while webhooks work, or mention the bot in a comment that states the task.",
    );
  const retitlings = (await listTimeline(context, issue, at)).filter(({ type }) => type === "change_title");
  const { assets } = await fetchIssue(context, repo, number);
  const others = [...retitlings, ...(assets ?? [])].map(({ created_at: time }) => Date.parse(time));
  // An edit in the very second of the request may have followed it.
  const isUnchanged = [...edits, ...others].every((time) => time < at);
  return isUnchanged ? event : withoutIssueText(event, CHANGED, "Read it, then ask again.");
}

/**
 * The API does not say when a description was edited. The website's "edited" menu does, but takes no token, so this is
 * null unless anyone may read the issue.
 */
async function descriptionEdits({ config, signal }: GiteaContext, issue: Issue): Promise<number[] | null> {
  const [owner, repo, number] = pathOf(issue);
  const response = await fetch(
    `${config.url}/${owner}/${repo}/issues/${number}/content-history/list?comment_id=0`,
    {
      redirect: "manual",
      signal: AbortSignal.any([signal, AbortSignal.timeout(TIMEOUT_MS)]),
    },
  );
  const history = historySchema.safeParse(parseJson(await response.text())).data;
  if (response.status >= 500)
    throw new OutageError(
      `Gitea answered a request for an issue's history with ${response.status}.`,
      "Gitea",
    );
  if (!response.ok || !history) return null;
  // Each name is HTML, in which the editor's name is escaped.
  const times = (history.results ?? []).map(({ name }) =>
    Date.parse(/<relative-time [^<>]*datetime="([^"]+)"/.exec(name)?.[1] ?? ""),
  );
  return times.some(Number.isNaN) ? null : times;
}
