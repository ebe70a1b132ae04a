import { randomUUID } from "node:crypto";
import type { StandInActor, StandInComment, StandInIssue } from "../tracker-stand-in.js";
import {
  announceComment,
  createIssue,
  type IssueChange,
  promptSession,
  removeIssue,
  stopSession,
  storeComment,
  updateIssue,
} from "./changes.js";
import { botOf, type Comment, type Issue, type Session, userOf } from "./model.js";
import type { Observers } from "./mutations.js";
import type { Webhooks } from "./webhooks.js";
import { stateNamed, type Workspace, WORKSPACE_URL } from "./workspace.js";

/** `outsider` is a guest, `other-bot` another app, and `nobody` leaves the webhook without an actor. */
type LinearActor = StandInActor | "acme-bot" | "former-member" | "integration" | "nobody";

export interface NewIssue {
  title: string;
  body?: string;
  by?: string;
  /** ENG (the default) or OPS. */
  team?: string;
  project?: string;
  labels?: string[];
  /** 0 is none (the default), 1 urgent, 2 high, 3 medium and 4 low. */
  priority?: number;
  estimate?: number;
  /** Created already assigned, or delegated, to the bot. */
  assigned?: boolean;
}

type SessionView = Pick<Session, "id" | "status" | "activities" | "externalUrls" | "plan"> & {
  createdAt: number;
};

export interface LinearIssue extends StandInIssue {
  readonly id: string;
  readonly url: string;
  readonly projectId: string | null;
  readonly parentId: string | null;
  /** Delegates, and so opens a session, when the bot is an app. */
  assign(by?: LinearActor): Promise<void>;
  unassign(by?: LinearActor): Promise<void>;
  /** Gives the issue to a person, which leaves any delegate in place. */
  assignTo(user: string, by?: LinearActor): Promise<void>;
  comment(body: string, by?: LinearActor): Promise<void>;
  edit(text: { title?: string; body?: string }, by?: LinearActor): Promise<void>;
  /** Comments `@bot TEXT`, perhaps as a reply. Any mention of an app opens a session. */
  mention(text: string, by?: LinearActor, parentId?: string): Promise<void>;
  /** Replies in the latest session. */
  prompt(body: string, by?: StandInActor): Promise<void>;
  /** Presses Stop in the latest session. */
  stopSession(by?: StandInActor): Promise<void>;
  moveTo(state: string, by?: LinearActor): Promise<void>;
  archive(by?: LinearActor): Promise<void>;
  trash(by?: LinearActor): Promise<void>;
  remove(by?: LinearActor): Promise<void>;
  /** Leaves its changes so far out of its history, as if they were part of its creation. */
  forgetHistory(): void;
  /** Makes `other` the subject of a relation to this issue, such as `related`. */
  relate(type: string, other: StandInIssue): void;
  /** The name of its workflow state. */
  state(): string;
  /** Leaves out those that Linear writes for a session, which `sessions` shows as activities. */
  comments(): StandInComment[];
  attachments(): { title: string; url: string }[];
  /** Changes the metadata of its attachments, as anyone who can see the issue may. */
  tamper(change: (metadata: object) => object): void;
  sessions(): SessionView[];
}

interface Parts {
  workspace: Workspace;
  webhooks: Webhooks;
  observers: Observers;
}

export async function openIssue(parts: Parts, draft: NewIssue): Promise<LinearIssue> {
  const issue = newIssue(parts.workspace, draft);
  await parts.webhooks.send(createIssue(parts.workspace, issue, parts.workspace.actor(draft.by)));
  return handleOf(parts, issue);
}

export function commentView(workspace: Workspace, { id, user, body }: Comment): StandInComment {
  return { id, author: user?.displayName ?? "integration", byBot: user === workspace.bot, body };
}

export function handleOf({ workspace, webhooks, observers }: Parts, issue: Issue): LinearIssue {
  const botRole = workspace.bot.app ? "delegate" : "assignee";

  function update(change: IssueChange, by?: LinearActor): Promise<void> {
    return webhooks.send(updateIssue(workspace, issue, change, workspace.actor(by)));
  }

  function moveTo(state: string, by?: LinearActor): Promise<void> {
    return update({ state: stateNamed(issue.team, state) }, by);
  }

  function comment(body: string, by?: LinearActor, parentId: string | null = null): Promise<void> {
    const actor = workspace.actor(by);
    const stored = storeComment(workspace, {
      issue,
      body,
      user: userOf(actor),
      botActor: botOf(actor),
      parentId,
    });
    observers.commented(stored, "created");
    return webhooks.send(announceComment(workspace, stored, actor));
  }

  function relate(type: string, { identifier }: StandInIssue): void {
    const other = workspace.findIssue(identifier);
    if (!other) throw new Error(`${identifier} is not in this workspace.`);
    issue.inverseRelations.push({ id: randomUUID(), type, issue: other });
  }

  function latestSession(): Session {
    const session = issue.sessions.at(-1);
    if (!session) throw new Error(`${issue.identifier} has no agent session.`);
    return session;
  }

  return {
    id: issue.id,
    identifier: issue.identifier,
    url: issue.url,
    projectId: issue.project?.id ?? null,
    parentId: issue.parent?.id ?? null,
    assign: (by) => update({ [botRole]: workspace.bot }, by),
    unassign: (by) => update({ [botRole]: null }, by),
    assignTo: (user, by) => update({ assignee: workspace.user(user) }, by),
    close: (by) => moveTo("Done", by),
    reopen: (by) => moveTo("Todo", by),
    moveTo,
    archive: (by) => update({ archivedAt: workspace.now() }, by),
    trash: (by) => update({ trashed: true }, by),
    remove: (by) => webhooks.send(removeIssue(workspace, issue, workspace.actor(by))),
    edit: ({ title, body }, by) =>
      update({ title: title ?? issue.title, description: body ?? issue.description }, by),
    comment,
    mention: (text, by, parentId) => comment(`@${workspace.bot.displayName} ${text}`, by, parentId),
    prompt: (body, by = "maintainer") =>
      webhooks.send(promptSession(workspace, latestSession(), body, workspace.user(by))),
    stopSession: (by = "maintainer") =>
      webhooks.send(stopSession(workspace, latestSession(), workspace.user(by))),
    relate,
    blockBy: async (other) => relate("blocks", other),
    reactions: () => structuredClone(issue.reactions),
    forgetHistory: () => void issue.history.splice(0),
    state: () => issue.state.name,
    comments: () =>
      issue.comments.filter((each) => !each.generated).map((each) => commentView(workspace, each)),
    tamper: (change) => issue.attachments.forEach((each) => (each.metadata = change(each.metadata))),
    attachments: () => issue.attachments.map(({ title, url }) => ({ title, url })),
    sessions: () =>
      issue.sessions.map(({ id, status, createdAt, activities, externalUrls, plan }) =>
        structuredClone({
          id,
          status,
          createdAt: Date.parse(createdAt),
          activities,
          externalUrls,
          ...(plan && { plan }),
        }),
      ),
  };
}

function newIssue(workspace: Workspace, draft: NewIssue): Issue {
  const { bot } = workspace;
  const team = workspace.team(draft.team ?? "ENG");
  const number = workspace.nextNumber(team);
  const createdAt = workspace.now();
  return {
    id: randomUUID(),
    number,
    identifier: `${team.key}-${number}`,
    url: `${WORKSPACE_URL}/issue/${team.key}-${number}`,
    title: draft.title,
    description: draft.body ?? null,
    priority: draft.priority ?? 0,
    estimate: draft.estimate ?? null,
    createdAt,
    updatedAt: createdAt,
    archivedAt: null,
    trashed: null,
    creator: userOf(workspace.actor(draft.by)),
    assignee: draft.assigned && !bot.app ? bot : null,
    delegate: draft.assigned && bot.app ? bot : null,
    team,
    state: stateNamed(team, "Todo"),
    project: draft.project === undefined ? null : workspace.named("project", draft.project),
    labels: (draft.labels ?? []).map((name) => workspace.named("label", name)),
    comments: [],
    history: [],
    attachments: [],
    sessions: [],
    inverseRelations: [],
    reactions: [],
  };
}
