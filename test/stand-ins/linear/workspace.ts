import { randomUUID } from "node:crypto";
import type {
  Actor,
  Comment,
  GuidanceRule,
  Issue,
  Named,
  Session,
  Team,
  User,
  WorkflowState,
} from "./model.js";

export const WORKSPACE_URL = "https://linear.app/acme";
const BOT_NAME = "acme-bot";

/** The records of one workspace. ENG has a review state and OPS has none. */
export class Workspace {
  readonly organizationId = randomUUID();
  readonly oauthClientId = randomUUID();
  readonly bot: User;
  readonly users: User[];
  readonly issues = new Map<string, Issue>();
  readonly comments = new Map<string, Comment>();
  readonly sessions = new Map<string, Session>();
  readonly guidance: GuidanceRule[] = [];
  /** How many comments, activities and attachments were made through the API. */
  creations = 0;
  readonly teams = [
    newTeam("ENG", "Engineering", ["In Progress", "In Review"]),
    newTeam("OPS", "Operations", ["Doing"]),
  ];
  readonly #issueCounts = new Map<Team, number>();
  readonly #named = new Map<string, Named>();
  #clock = 0;

  constructor(botIsApp: boolean) {
    this.bot = newUser(BOT_NAME, { app: botIsApp });
    this.users = [
      this.bot,
      newUser("maintainer"),
      newUser("outsider", { guest: true }),
      newUser("other-bot", { app: true }),
      newUser("former-member", { active: false }),
    ];
  }

  /** The wall clock, except that no two changes share a millisecond. */
  now(): string {
    this.#clock = Math.max(this.#clock + 1, Date.now());
    return new Date(this.#clock).toISOString();
  }

  /** A name not seen before joins as a member. */
  user(name: string): User {
    const known = this.users.find((user) => user.displayName === name);
    if (known) return known;
    const member = newUser(name);
    this.users.push(member);
    return member;
  }

  actor(name = "maintainer"): Actor {
    if (name === "nobody") return null;
    return name === "integration" ? name : this.user(name);
  }

  team(key: string): Team {
    const team = this.teams.find((candidate) => candidate.key === key);
    if (!team) throw new Error(`The Linear stand-in has the teams ENG and OPS, not ${key}.`);
    return team;
  }

  named(kind: "project" | "label", name: string): Named {
    const record = this.#named.get(`${kind}:${name}`) ?? { id: randomUUID(), name };
    this.#named.set(`${kind}:${name}`, record);
    return record;
  }

  allNamed(kind: "project" | "label"): Named[] {
    return [...this.#named].flatMap(([key, record]) => (key.startsWith(`${kind}:`) ? [record] : []));
  }

  nextNumber(team: Team): number {
    const number = (this.#issueCounts.get(team) ?? 0) + 1;
    this.#issueCounts.set(team, number);
    return number;
  }

  findIssue(idOrIdentifier: string): Issue | undefined {
    return (
      this.issues.get(idOrIdentifier) ??
      [...this.issues.values()].find((issue) => issue.identifier === idOrIdentifier)
    );
  }
}

export function stateNamed(team: Team, name: string): WorkflowState {
  const state = team.states.find((candidate) => candidate.name === name);
  if (!state) throw new Error(`The team ${team.key} has no state named ${name}.`);
  return state;
}

function newUser(name: string, traits: Partial<User> = {}): User {
  return {
    id: randomUUID(),
    name,
    displayName: name,
    email: `${name}@acme.example`,
    url: `${WORKSPACE_URL}/profiles/${name}`,
    active: true,
    guest: false,
    app: false,
    ...traits,
  };
}

function newTeam(key: string, name: string, started: string[]): Team {
  const states = [
    { name: "Backlog", type: "backlog" },
    { name: "Todo", type: "unstarted" },
    ...started.map((stateName) => ({ name: stateName, type: "started" })),
    { name: "Done", type: "completed" },
    { name: "Canceled", type: "canceled" },
    { name: "Duplicate", type: "duplicate" },
  ].map((state, position) => ({ ...state, id: randomUUID(), position }));
  return { id: randomUUID(), key, name, states };
}
