import { instructionIn, mentions } from "../../addressing.js";
import { markerOf } from "../../forge/marker.js";
import { sameName } from "../../forge/names.js";
import { commentKey, wasRead } from "../../forge/sweep.js";
import type { Identity } from "../api/auth.js";
import type { GitHubContext } from "../context.js";
import { type GitHubUser, repoAt } from "../names.js";
import type { IssuePayload, WebhookPayload } from "../webhooks/payload.js";
import { reducePull } from "../webhooks/reduce-pulls.js";
import { issueOf, textOf } from "../webhooks/reduce.js";
import {
  CLOSED_PULLS,
  fetchIssueAt,
  hasLabel,
  isAssignedTo,
  type ListedComment,
  type ListedEvent,
  type ListedIssue,
  type ListedPull,
} from "./feeds.js";

interface MissedWebhook {
  key: string;
  at: number;
  payload: WebhookPayload;
}

/** Turns what a sweep of one repo listed into the payloads that the webhooks would have carried. */
export class MissedWebhooks {
  readonly #found: MissedWebhook[] = [];

  constructor(
    private readonly context: GitHubContext,
    private readonly repo: string,
    private readonly us: Identity,
  ) {}

  oldestFirst(): MissedWebhook[] {
    return this.#found.toSorted((a, b) => a.at - b.at);
  }

  async addOpenings(issues: ListedIssue[]): Promise<void> {
    for (const issue of issues) {
      if (markerOf(issue.body ?? "") !== null || issue.pull_request || issue.state !== "open") continue;
      const text = textOf(issue);
      const common = commonOf(issue, issue.created_at, issue.user);
      if (await mentions(text.description, this.us.botNames))
        this.#add(`opened:${issue.id}`, { action: "opened", ...common, text });
    }
  }

  /** Only an issue's last assignment counts. Otherwise one person's could be credited to another. */
  addEvents(events: ListedEvent[]): void {
    const latest = new Map<string, ListedEvent>();
    for (const event of events) {
      const subject = this.#subjectOf(event);
      if (subject) latest.set(`${event.issue?.id}:${subject}`, event);
    }
    const counted = new Set(latest.values());
    for (const event of events) {
      const payload = counted.has(event) && this.#ifStillInEffect(event);
      if (payload) this.#add(`event:${event.id}`, payload);
    }
  }

  async addComments(comments: ListedComment[]): Promise<void> {
    const issues = new Map<string, ListedIssue | null>();
    for (const { id, body, user, created_at: time, issue_url: url } of comments) {
      if (user?.type !== "User" || markerOf(body) !== null) continue;
      if (!issues.has(url)) issues.set(url, await fetchIssueAt(this.context.api, this.repo, url));
      const issue = issues.get(url);
      if (!issue) continue;
      const instructs = await instructionIn(body, this.us.botNames, false);
      if (!instructs && (issue.pull_request || !(await this.#concernsUs(issue)))) continue;
      const comment = { id: String(id), body };
      const payload = { ...commonOf(issue, time, user), comment };
      this.#add(
        commentKey(comment.id),
        issue.pull_request
          ? { action: "commented-on-pull", ...payload }
          : { action: "commented", ...payload, ...laterText(issue) },
      );
    }
  }

  addPulls(pulls: ListedPull[]): void {
    for (const pull of pulls) {
      const payload = reducePull(pull);
      const at = Date.parse(pull.closed_at ?? pull.updated_at);
      if (payload) this.#found.push({ key: `pull:${CLOSED_PULLS.idOf(pull)}`, at, payload });
    }
  }

  #add(key: string, payload: IssuePayload): void {
    this.#found.push({ key, at: payload.at, payload });
  }

  #subjectOf({ event, assignee, label }: ListedEvent): "assignment" | "label" | "state" | null {
    if (assignee && sameName(assignee.login, this.us.assignee)) return "assignment";
    if (label && sameName(label.name, this.context.config.label)) return "label";
    return event === "closed" ? "state" : null;
  }

  #ifStillInEffect(event: ListedEvent): IssuePayload | null {
    const { event: action, issue, assignee, label } = event;
    if (!issue || issue.pull_request) return null;
    // The `actor` of an assignment may be the assignee.
    const common = commonOf(issue, event.created_at, (assignee ? event.assigner : event.actor) ?? null);
    const name = assignee?.login ?? label?.name ?? "";
    const holds = assignee
      ? isAssignedTo(issue, this.us.assignee)
      : hasLabel(issue, this.context.config.label);
    const open = issue.state === "open";
    switch (action) {
      case "assigned":
      case "labeled":
        return holds && open ? { action, ...common, ...laterText(issue), name } : null;
      case "unassigned":
      case "unlabeled":
        return holds ? null : { action, ...common, name };
      case "closed":
        // Reported for every issue, because any of them may block a dispatch.
        return open ? null : { action, ...common };
      default:
        return null;
    }
  }

  async #concernsUs(issue: ListedIssue): Promise<boolean> {
    const marked = isAssignedTo(issue, this.us.assignee) || hasLabel(issue, this.context.config.label);
    return marked || wasRead(this.context, { tracker: "github", id: String(issue.id) });
  }
}

function commonOf(
  issue: ListedIssue,
  time: string,
  sender: GitHubUser | null,
): Pick<IssuePayload, "issue" | "at" | "sender"> {
  return { issue: issueOf(repoAt(issue.repository_url), issue), at: Date.parse(time), sender };
}

function laterText(
  issue: ListedIssue,
): Pick<Extract<WebhookPayload, { action: "commented" }>, "text" | "readLater"> {
  return { text: textOf(issue), readLater: { author: issue.user } };
}
