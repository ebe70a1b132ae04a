export interface User {
  id: string;
  name: string;
  displayName: string;
  email: string;
  url: string;
  active: boolean;
  guest: boolean;
  app: boolean;
}

/** Integrations act without a user, and some changes name nobody at all. */
export type Actor = User | "integration" | null;

export function userOf(actor: Actor): User | null {
  return actor === "integration" ? null : actor;
}

export interface Named {
  id: string;
  name: string;
}

export interface WorkflowState extends Named {
  type: string;
  position: number;
}

export interface Team extends Named {
  key: string;
  states: WorkflowState[];
}

export interface GuidanceRule {
  body: string;
  origin: { type: "Organization" } | { type: "Team"; team: Named & { key: string; parentId?: string } };
}

interface ActorBot {
  type: string;
}

export function botOf(actor: Actor): ActorBot | null {
  return actor === "integration" ? { type: "github" } : null;
}

interface HistoryEntry {
  id: string;
  createdAt: string;
  actor: User | null;
  updatedAt: string;
  botActor: ActorBot | null;
  fromAssigneeId?: string;
  toAssigneeId?: string;
  toStateId?: string;
  toTitle?: string;
  updatedDescription?: boolean;
  trashed?: boolean | null;
  fromDelegate?: User | null;
  toDelegate?: User | null;
}

export interface Issue {
  id: string;
  number: number;
  identifier: string;
  url: string;
  title: string;
  description: string | null;
  priority: number;
  estimate: number | null;
  createdAt: string;
  updatedAt: string;
  completedAt?: string | null;
  canceledAt?: string | null;
  archivedAt: string | null;
  trashed: boolean | null;
  creator: User | null;
  assignee: User | null;
  delegate: User | null;
  team: Team;
  state: WorkflowState;
  project: Named | null;
  parent?: Issue;
  labels: Named[];
  comments: Comment[];
  history: HistoryEntry[];
  attachments: { id: string; title: string; url: string; metadata: object; updatedAt: string }[];
  sessions: Session[];
  /** Relations that point at this issue, such as `issue` blocking it. */
  inverseRelations: { id: string; type: string; issue: Issue }[];
  reactions: { comment: string; emoji: string }[];
}

export interface Comment {
  id: string;
  issue: Issue;
  body: string;
  user: User | null;
  botActor?: ActorBot | null;
  parentId: string | null;
  createdAt: string;
  updatedAt: string;
  /** Written by Linear: the root of a session's thread, or the copy of an activity. */
  generated: boolean;
}

interface Activity {
  id: string;
  type: "thought" | "action" | "elicitation" | "response" | "error" | "prompt";
  body: string;
  /** What an elicitation with the `select` signal offers. */
  options?: string[];
  /** Epoch milliseconds. */
  at: number;
}

export interface Session {
  id: string;
  issue: Issue;
  app: User;
  creator: User | null;
  /** The root of its thread. */
  comment: Comment;
  /** The mention that opened it, where that is in another thread. */
  sourceComment: Comment | null;
  /** The fields that only prompts have, by activity id. */
  prompts: Map<string, { user: User; sourceComment: Comment | null; signal?: "stop" }>;
  status: "pending" | "active" | "awaitingInput" | "complete" | "error" | "stopping";
  createdAt: string;
  activities: Activity[];
  plan?: { content: string; status: string }[];
  externalUrls: { label: string; url: string }[];
}
