import {
  APP,
  type Comment,
  type CommitStatus,
  type Issue,
  type IssueEvent,
  type PullRequest,
  type Repo,
  type User,
} from "./world.js";

// The JSON that GitHub uses for each thing, in replies and webhooks alike. `site` is the stand-in's URL.

export type Json = Record<string, unknown>;

const LONG_AGO = "2020-01-01T00:00:00Z";
const USER_LINKS =
  "events followers following gists organizations received_events repos starred subscriptions";
const REPO_LINKS =
  "archive assignees blobs branches collaborators comments commits compare contents contributors deployments " +
  "downloads events forks git_commits git_refs git_tags hooks issue_comment issue_events issues keys labels " +
  "languages merges milestones notifications pulls releases stargazers statuses subscribers subscription tags " +
  "teams trees";

function links(url: string, names: string): Json {
  return { url, ...Object.fromEntries(names.split(" ").map((name) => [`${name}_url`, `${url}/${name}`])) };
}

export function ids(id: number): Json {
  return { id, node_id: `N_${id.toString(36)}` };
}

function reactions(url: string): Json {
  const kinds = ["+1", "-1", "laugh", "confused", "heart", "hooray", "eyes", "rocket"];
  return { url: `${url}/reactions`, total_count: 0, ...Object.fromEntries(kinds.map((kind) => [kind, 0])) };
}

export function userJson(site: string, user: User): Json {
  const name = encodeURIComponent(user.login);
  return {
    ...ids(user.id),
    ...links(`${site}/users/${name}`, USER_LINKS),
    login: user.login,
    type: user.type,
    html_url: `${site}/${name}`,
    avatar_url: `${site}/avatars/${user.id}`,
    gravatar_id: "",
    site_admin: false,
  };
}

export function repoJson(site: string, repo: Repo): Json {
  const page = `${site}/${repo.fullName}`;
  return {
    ...ids(repo.id),
    ...links(`${site}/repos/${repo.fullName}`, REPO_LINKS),
    name: repo.name,
    full_name: repo.fullName,
    owner: userJson(site, repo.owner),
    default_branch: repo.defaultBranch,
    html_url: page,
    clone_url: `${page}.git`,
    git_url: `${page.replace("http:", "git:")}.git`,
    ssh_url: `git@127.0.0.1:${repo.fullName}.git`,
    svn_url: page,
    topics: [],
    visibility: repo.isPrivate ? "private" : "public",
    private: repo.isPrivate ?? false,
    open_issues: repo.openIssues,
    open_issues_count: repo.openIssues,
    ...each(false, "fork archived disabled has_discussions has_pages has_projects has_wiki"),
    ...each(true, "has_downloads has_issues"),
    ...each(null, "description homepage language license mirror_url"),
    ...each(
      0,
      "forks forks_count network_count size stargazers_count subscribers_count watchers watchers_count",
    ),
    ...each(LONG_AGO, "created_at pushed_at updated_at"),
  };
}

function each(value: unknown, keys: string): Json {
  return Object.fromEntries(keys.split(" ").map((key) => [key, value]));
}

export function labelJson(site: string, repo: Repo, name: string): Json {
  const url = `${site}/repos/${repo.fullName}/labels/${encodeURIComponent(name)}`;
  return { ...ids(repo.id), url, name, description: null, color: "ededed", default: false };
}

export function issueJson(site: string, issue: Issue): Json {
  const url = `${site}/repos/${issue.repo.fullName}/issues/${issue.number}`;
  const assignees = issue.assignees.map((user) => userJson(site, user));
  return {
    ...ids(issue.id),
    ...links(url, "comments events labels"),
    repository_url: `${site}/repos/${issue.repo.fullName}`,
    html_url: `${site}/${issue.repo.fullName}/issues/${issue.number}`,
    number: issue.number,
    title: issue.title,
    body: issue.body,
    user: userJson(site, issue.author),
    assignee: assignees[0] ?? null,
    assignees,
    labels: issue.labels.map((name) => labelJson(site, issue.repo, name)),
    state: issue.closedAt === null ? "open" : "closed",
    comments: issue.comments.length,
    created_at: issue.createdAt,
    updated_at: issue.updatedAt,
    closed_at: issue.closedAt,
    // What GitHub says of a member whose membership is private, so it proves nothing.
    author_association: "NONE",
    locked: false,
    active_lock_reason: null,
    milestone: null,
    reactions: reactions(url),
    issue_dependencies_summary: {
      blocked_by: issue.blockers.filter(({ closedAt }) => closedAt === null).length,
      total_blocked_by: issue.blockers.length,
      ...each(0, "blocking total_blocking"),
    },
    ...(issue.isPull && {
      pull_request: { html_url: `${site}/${issue.repo.fullName}/pull/${issue.number}` },
    }),
  };
}

/** Lists of issues hold the pull requests too. */
export function pullAsIssueJson(site: string, pull: PullRequest): Json {
  const { title, body, updatedAt, closedAt } = pull;
  return issueJson(site, { ...pull.conversation, title, body, updatedAt, closedAt });
}

export function eventJson(site: string, { id, event, issue, by, details, createdAt }: IssueEvent): Json {
  return {
    ...ids(id),
    url: `${site}/repos/${issue.repo.fullName}/issues/events/${id}`,
    event,
    // Only `assigner` says for certain who made an assignment.
    actor: details.assignee ?? userJson(site, by),
    assigner: details.assignee ? userJson(site, by) : undefined,
    ...details,
    issue: issueJson(site, issue),
    created_at: createdAt,
    ...each(null, "commit_id commit_url"),
  };
}

export function commentJson(site: string, issue: Issue, comment: Comment): Json {
  const url = `${site}/repos/${issue.repo.fullName}/issues/comments/${comment.id}`;
  return {
    ...ids(comment.id),
    url,
    html_url: `${site}/${issue.repo.fullName}/issues/${issue.number}#issuecomment-${comment.id}`,
    issue_url: `${site}/repos/${issue.repo.fullName}/issues/${issue.number}`,
    body: comment.body,
    user: userJson(site, comment.author),
    created_at: comment.createdAt,
    updated_at: comment.updatedAt,
    author_association: "NONE",
    performed_via_github_app: null,
    reactions: reactions(url),
  };
}

export function pullRequestUrl(site: string, pull: PullRequest): string {
  return `${site}/${pull.repo.fullName}/pull/${pull.number}`;
}

export function pullRequestJson(site: string, pull: PullRequest): Json {
  const { repo } = pull;
  const url = `${site}/repos/${repo.fullName}/pulls/${pull.number}`;
  const related = "comments commits issue review_comment review_comments statuses";
  function end(branch: PullRequest["head"], home = repo): Json {
    const label = `${home.owner.login}:${branch.ref}`;
    return { ...branch, label, user: userJson(site, home.owner), repo: repoJson(site, home) };
  }
  return {
    ...ids(pull.id),
    ...links(url, `${related} diff patch`),
    _links: each({ href: url }, `${related} html self`),
    html_url: pullRequestUrl(site, pull),
    number: pull.number,
    state: pull.state,
    draft: pull.draft,
    title: pull.title,
    body: pull.body,
    user: userJson(site, pull.author),
    head: end(
      pull.head,
      pull.fork && { ...repo, ...pull.fork, fullName: `${pull.fork.owner.login}/${repo.name}` },
    ),
    base: end(pull.base),
    author_association: "NONE",
    mergeable_state: "unknown",
    created_at: pull.createdAt,
    updated_at: pull.updatedAt,
    closed_at: pull.closedAt,
    merged: pull.merged,
    merged_at: pull.merged ? pull.closedAt : null,
    ...each([], "assignees labels requested_reviewers requested_teams"),
    ...each(false, "locked maintainer_can_modify"),
    ...each(null, "assignee auto_merge mergeable merged_by milestone"),
    merge_commit_sha: pull.mergeCommit ?? null,
    ...each(0, "additions changed_files comments commits deletions review_comments"),
  };
}

export function statusJson(site: string, repo: Repo, status: CommitStatus): Json {
  return {
    ...ids(status.id),
    url: `${site}/repos/${repo.fullName}/statuses/${status.commit}`,
    avatar_url: null,
    state: status.state,
    context: status.context,
    description: status.description,
    target_url: status.targetUrl,
    creator: userJson(site, status.creator),
    ...each(status.createdAt, "created_at updated_at"),
  };
}

export function appJson(site: string, owner: User, permissions: Json): Json {
  return {
    ...ids(APP.id),
    slug: APP.slug,
    name: APP.slug,
    owner: userJson(site, owner),
    description: null,
    permissions,
    events: ["issues", "issue_comment"],
    ...each(`${site}/apps/${APP.slug}`, "external_url html_url"),
    ...each(LONG_AGO, "created_at updated_at"),
  };
}

/** The App has one installation for each account, under that account's id. */
export function installationJson(site: string, account: User, permissions: Json): Json {
  return {
    id: account.id,
    app_id: APP.id,
    app_slug: APP.slug,
    account: userJson(site, account),
    target_id: account.id,
    target_type: account.type,
    repository_selection: "all",
    access_tokens_url: `${site}/app/installations/${account.id}/access_tokens`,
    repositories_url: `${site}/installation/repositories`,
    html_url: `${site}/settings/installations/${account.id}`,
    permissions,
    events: ["issues", "issue_comment"],
    ...each(null, "single_file_name suspended_at suspended_by"),
    ...each(LONG_AGO, "created_at updated_at"),
  };
}
