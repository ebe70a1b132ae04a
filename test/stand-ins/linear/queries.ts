import { found, invalidInput } from "./errors.js";
import { type Filter, matches } from "./filters.js";
import type { Issue, Session } from "./model.js";
import type { Workspace } from "./workspace.js";

const DEFAULT_PAGE = 50;
const LARGEST_PAGE = 250;

interface ById {
  id: string;
}

interface Paging {
  first?: number;
  after?: string | null;
}

interface Listing extends Paging {
  filter?: Filter;
  includeArchived?: boolean;
}

export function queries(workspace: Workspace) {
  return {
    viewer: () => workspace.bot,
    user: ({ id }: ById) =>
      found(
        "User",
        workspace.users.find((user) => user.id === id),
      ),
    issue: ({ id }: ById) => issueView(found("Issue", workspace.findIssue(id))),
    comment: ({ id }: ById) => found("Comment", workspace.comments.get(id)),
    agentActivity: ({ id }: ById) => found("AgentActivity", findActivity(workspace, id)),
    issues({ filter = {}, includeArchived, ...paging }: Listing) {
      const issues = [...workspace.issues.values()].filter(
        (issue) =>
          (includeArchived || (issue.archivedAt === null && !issue.trashed)) && matches(issue, filter),
      );
      return connection(issues.map(issueView))(paging);
    },
    comments({ filter = {}, ...paging }: Listing) {
      const comments = [...workspace.comments.values()];
      return connection(
        comments.filter((each) => workspace.issues.has(each.issue.id) && matches(each, filter)),
      )(paging);
    },
    attachments({ filter = {}, ...paging }: Listing) {
      const attachments = [...workspace.issues.values()]
        .flatMap((issue) => issue.attachments.map((each) => ({ ...each, issue: issueView(issue) })))
        .sort((a, b) => a.updatedAt.localeCompare(b.updatedAt));
      return connection(attachments.filter((each) => matches(each, filter)))(paging);
    },
    agentSessions: (paging: Paging) => connection([...workspace.sessions.values()].map(sessionView))(paging),
    agentActivities({ filter = {}, ...paging }: Listing) {
      const activities = [...workspace.sessions.values()].flatMap(activityViews).sort((a, b) => a.at - b.at);
      return connection(activities.filter((activity) => matches(activity, filter)))(paging);
    },
  };
}

function sessionView(session: Session) {
  return { ...session, appUser: session.app };
}

function activityViews(session: Session) {
  const agentSession = sessionView(session);
  return session.activities.map((activity) => ({
    ...activity,
    agentSession,
    createdAt: new Date(activity.at).toISOString(),
    content: {
      __typename: activity.type === "prompt" ? "AgentActivityPromptContent" : "AgentActivityThoughtContent",
      body: activity.body,
    },
    user: session.app,
    ...session.prompts.get(activity.id),
  }));
}

export function findActivity(workspace: Workspace, id: string) {
  return [...workspace.sessions.values()]
    .flatMap((session) => session.activities)
    .find((activity) => activity.id === id);
}

export function issueView(issue: Issue) {
  return {
    ...issue,
    team: { ...issue.team, states: connection(issue.team.states) },
    labels: connection(issue.labels),
    comments: connection(issue.comments),
    inverseRelations: connection(issue.inverseRelations),
    history: connection(issue.history),
  };
}

/** Lists come newest first. */
export function connection<T extends ById>(oldestFirst: T[]) {
  return ({ first = DEFAULT_PAGE, after }: Paging) => {
    if (first > LARGEST_PAGE) throw invalidInput(`first must not be greater than ${LARGEST_PAGE}`);
    const rows = oldestFirst.toReversed();
    const start = rows.findIndex((row) => row.id === after) + 1;
    const nodes = rows.slice(start, start + first);
    return { nodes, pageInfo: { hasNextPage: start + first < rows.length, endCursor: nodes.at(-1)?.id } };
  };
}
