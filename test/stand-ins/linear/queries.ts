import { found, invalidInput } from "./errors.js";
import type { Issue } from "./model.js";
import type { Workspace } from "./workspace.js";

const DEFAULT_PAGE = 50;
const LARGEST_PAGE = 250;

interface ById {
  id: string;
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
  };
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
    history: connection(issue.history),
  };
}

/** Lists come newest first. */
function connection<T extends ById>(oldestFirst: T[]) {
  return ({ first = DEFAULT_PAGE, after }: { first?: number; after?: string | null }) => {
    if (first > LARGEST_PAGE) throw invalidInput(`first must not be greater than ${LARGEST_PAGE}`);
    const rows = oldestFirst.toReversed();
    const start = rows.findIndex((row) => row.id === after) + 1;
    const nodes = rows.slice(start, start + first);
    return { nodes, pageInfo: { hasNextPage: start + first < rows.length, endCursor: nodes.at(-1)?.id } };
  };
}
