import { PermanentError } from "../../../common/errors.js";
import type {
  Issue,
  IssueText,
  OutsiderComment,
  OwnComment,
  TaskComment,
} from "../../../dispatch/model/issue.js";
import { isSameText } from "../../../dispatch/model/task-changes.js";
import type { IssueFacts, IssueTriage } from "../../tracker.js";
import { isOwnId } from "../api/ids.js";
import { type LinearComment, readDelegations, readIssue } from "../api/operations.js";
import { readPages } from "../api/paging.js";
import type { LinearContext } from "../context.js";
import type { People } from "../people.js";
import { isSessionRoot } from "../sessions/activities.js";
import { routeIssue } from "./routing.js";
import { isOpen } from "./states.js";

/** At 100 comments a page. */
const MOST_PAGES = 50;

/** The other priorities are 3, medium, and 0, none. */
const URGENCIES: Record<number, IssueTriage["urgency"]> = { 1: "urgent", 2: "high", 4: "low" };

export async function read(
  { api, people, repos, signal }: LinearContext,
  { id }: Issue,
  trusted: IssueText | null,
): Promise<IssueFacts> {
  const bot = await people.bot(signal);
  const { issue } = await api(readIssue, { id });
  const { identifier, title, url, team, project, priority, estimate } = issue;
  const labels = issue.labels.nodes.map((label) => label.name);

  const comments = await readPages(async (after, page) => {
    if (page > MOST_PAGES)
      throw new PermanentError(
        `${identifier} has over ${MOST_PAGES * 100} comments. Continue on a new issue.`,
      );
    return after === null ? issue.comments : (await api(readIssue, { id, after })).issue.comments;
  });

  // Guests can edit an issue, and Linear's history does not say who wrote a description. So the trusted text is
  // always used. A member's edit replaces it through an `edit` event.
  const current = { title, description: issue.description ?? "" };
  const text = trusted ?? current;
  const { remarks, own, outsiders } = splitComments(issue, comments, people, bot.id);
  return {
    issue: { tracker: "linear", id, identifier, title, url },
    task: { ...text, remarks },
    ...(own.length > 0 && { ownComments: own }),
    ...(outsiders.length > 0 && { outsiderComments: outsiders }),
    ...(!isSameText(text, current) && { rewritten: true }),
    open: isOpen(issue),
    assigned: issue.assignee?.id === bot.id || issue.delegate?.id === bot.id,
    labelled: false,
    repos: routeIssue(repos, {
      labels,
      projects: project ? [project.name, project.id] : [],
      teams: [team.key, team.name],
    }),
    triage: { labels, estimate, urgency: URGENCIES[priority] ?? "normal" },
    blockers: issue.inverseRelations.nodes
      .filter((relation) => relation.type === "blocks" && isOpen(relation.issue))
      .map((relation) => relation.issue.identifier),
  };
}

export async function isByTeam({ api, people }: LinearContext, { id }: Issue): Promise<boolean> {
  return people.mayDirect((await api(readDelegations, { id })).issue.creator);
}

/** Linear's link to a comment has the first part of its id. */
export function commentUrl({ url }: Pick<Issue, "url">, id: string): string {
  return `${url}#comment-${id.slice(0, 8)}`;
}

export function splitComments(
  issue: Pick<Issue, "url">,
  comments: LinearComment[],
  { mayDirect }: People,
  botId: string,
): { remarks: TaskComment[]; own: OwnComment[]; outsiders: OutsiderComment[] } {
  const remarks: TaskComment[] = [];
  const own: OwnComment[] = [];
  const outsiders: OutsiderComment[] = [];
  for (const comment of comments.toSorted((a, b) => a.createdAt - b.createdAt)) {
    const { id, user, externalUser, body, createdAt: at, editedAt } = comment;
    const author = (user ?? externalUser)?.name;
    const placed = { id, body, at, remarksBefore: remarks.length };
    if (isOwnId(id)) {
      // Anyone can make such an id, so the author must match too.
      if (user?.id === botId) own.push(placed);
    } else if (author !== undefined && !user?.app && !isSessionRoot(body)) {
      if (mayDirect(user)) remarks.push({ id, author, body, at });
      else outsiders.push({ ...placed, author, editedAt, url: commentUrl(issue, id) });
    }
  }
  return { remarks, own, outsiders };
}
