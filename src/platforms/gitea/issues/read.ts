import type { Issue, IssueText } from "../../../dispatch/model/issue.js";
import { markerOf } from "../../forge/marker.js";
import { addressOf, sameName } from "../../forge/names.js";
import { nullOnStatus } from "../../forge/rejections.js";
import { markRead } from "../../forge/sweep.js";
import { triageOf } from "../../forge/triage.js";
import { type AttributedComment, chooseText, factsOfMissing, textFactsOf } from "../../forge/trust.js";
import type { IssueFacts } from "../../tracker.js";
import { type Authorship, authorshipIn } from "../authorisation.js";
import type { GiteaContext } from "../context.js";
import type { GiteaUser } from "../names.js";
import { withAttachments } from "./attachments.js";
import { fetchIssue, fetchRepo, listComments, listDependencies, withConfiguredName } from "./requests.js";
import { hasLabel, isAssignedTo, issueOf, labelsOf, textOf, wasEdited } from "./shapes.js";

export async function readIssue(
  context: GiteaContext,
  issue: Issue,
  trusted: IssueText | null,
): Promise<IssueFacts> {
  const { config, repoNames } = context;
  // Marked first, so that the sweep picks up any comment that this read misses.
  await markRead(context, issue);
  const { repo, number } = addressOf(issue);
  const fetched = await nullOnStatus([404], fetchIssue(context, repo, number));
  // A 404 means a deleted issue only if the bot can still see the repo. If it cannot, this throws.
  const currentName = (fetched?.repository ?? (await fetchRepo(context, repo))).full_name;
  const isConfigured = repoNames.some((name) => sameName(name, repo));
  const configured = isConfigured ? repo : await withConfiguredName(context, currentName);
  const repos = repoNames.filter((name) => sameName(name, configured));
  if (!fetched || String(fetched.id) !== issue.id) return factsOfMissing(issue, trusted, repos);

  const authorship = authorshipIn(context, repo);
  const current = textOf(config.url, fetched);
  const chosen = await chooseText(current, trusted, () => onlyWritersEdit(authorship, fetched.user));
  const comments = fetched.comments === 0 ? [] : await readComments(context, issue, authorship);
  const dependencies = (await listDependencies(context, issue)) ?? [];
  return {
    issue: issueOf({ ...fetched, title: chosen.title }, repo),
    ...textFactsOf(issue, { chosen, current }, comments),
    open: fetched.state === "open",
    assigned: isAssignedTo(fetched, await context.bot()),
    labelled: hasLabel(fetched, config.label),
    repos,
    triage: triageOf(labelsOf(fetched)),
    blockers: dependencies
      .filter(({ state }) => state === "open")
      .map((blocker) => `${blocker.repository?.full_name ?? repo}#${blocker.number}`),
  };
}

export async function isByTeam(context: GiteaContext, issue: Issue): Promise<boolean> {
  const { repo, number } = addressOf(issue);
  const user = (await nullOnStatus([404], fetchIssue(context, repo, number)))?.user;
  if (!user || user.id === (await context.bot()).id) return false;
  return authorshipIn(context, repo).isWriter(user);
}

/** Whether everyone who can edit a text by this author may direct the bot. */
export async function onlyWritersEdit(authorship: Authorship, author: GiteaUser | null): Promise<boolean> {
  return (await authorship.isWriter(author)) && !(await authorship.outsidersEditAll());
}

/** A writer's comment that an outsider may have edited counts as an outsider's, which `include` can pass on. */
export async function readComments(
  context: GiteaContext,
  issue: Issue,
  authorship: Authorship,
): Promise<AttributedComment[]> {
  const bot = await context.bot();
  const comments: AttributedComment[] = [];
  for (const comment of await listComments(context, issue)) {
    const { user } = comment;
    // Deleted users and Gitea Actions have negative ids.
    if (!user || user.id < 0) continue;
    const author = user.login;
    if (markerOf(comment.body) === null) {
      const isTrusted = await (wasEdited(comment)
        ? onlyWritersEdit(authorship, user)
        : authorship.isWriter(user));
      const body = withAttachments(context.config.url, comment);
      comments.push({ ...comment, author, body, source: isTrusted ? "team" : "outsider" });
    } else if (user.id === bot.id) comments.push({ ...comment, author, source: "service" });
  }
  return comments;
}
