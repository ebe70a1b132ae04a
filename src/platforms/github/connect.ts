import { Webhooks } from "@octokit/webhooks";
import type { Logger } from "pino";
import type { Config } from "../../config/schema/settings.js";
import type { SharedState } from "../../store/shared-state.js";
import type { CodeHost } from "../code-host.js";
import { dropCopies } from "../forge/comments.js";
import { COMMENT_LIMIT } from "../forge/marker.js";
import { addressOf, commentUrl } from "../forge/names.js";
import { pullEventOf } from "../forge/pull-events.js";
import { withRepos } from "../forge/sweep.js";
import type { Ignored, PullEvent, Tracker, TrackerEvent } from "../tracker.js";
import { createAuth, type Identity } from "./api/auth.js";
import { GitHubApi } from "./api/client.js";
import { withConfiguredName } from "./api/renames.js";
import { Transport } from "./api/transport.js";
import { createCommitHost } from "./commits/commit-host.js";
import type { GitHubConfig } from "./config.js";
import type { GitHubContext } from "./context.js";
import { commentsOn } from "./issues/comments.js";
import { createIssue } from "./issues/create.js";
import { createMemos } from "./issues/memos.js";
import { hasWriteAccess, isByTeam, readIssue } from "./issues/read.js";
import { findReferences, isPrivate, readReferenced } from "./issues/references.js";
import { fetchUpload } from "./issues/uploads.js";
import { applyWrite } from "./issues/write.js";
import { createCodeHost } from "./pulls/code-host.js";
import { sweep } from "./sweep/index.js";
import { checkLaterEdits } from "./sweep/later-text.js";
import { interpret } from "./webhooks/interpret.js";
import { type WebhookPayload, webhookPayloadSchema } from "./webhooks/payload.js";
import { receive } from "./webhooks/receive.js";

const SWEEP_ALONE =
  " Since github.webhookSecret is not set, webhooks are refused and the sweep alone is in use.";

interface GitHubOptions {
  config: GitHubConfig;
  /** Called at each use, because a reload can change the repos. */
  currentConfig: () => Pick<Config, "repos">;
  shared: SharedState;
  log: Logger;
  requestTimeoutMs?: number;
}

export function createGitHub(options: GitHubOptions): Tracker & CodeHost {
  const { config, currentConfig, shared, log, requestTimeoutMs = 30_000 } = options;
  const webhooks = config.webhookSecret === undefined ? null : new Webhooks({ secret: config.webhookSecret });
  const transport = new Transport({ apiUrl: config.apiUrl, timeoutMs: requestTimeoutMs, shared, log });
  const auth = createAuth(config, transport, shared);

  function contextFor(signal: AbortSignal): GitHubContext {
    const api = new GitHubApi(auth, transport, signal);
    const identity = (): Promise<Identity> => auth.identity(signal);
    const repoNames = Object.keys(currentConfig().repos);
    return { config, repoNames, shared, clock: transport.clock, auth, api, identity, log, signal };
  }

  return {
    ...createCodeHost(contextFor, new GitHubApi(auth, transport)),
    ...createCommitHost(contextFor, config.app !== undefined),
    commentLimit: COMMENT_LIMIT,
    clock: transport.clock,
    memos: createMemos(contextFor),
    references: {
      findIn: (text, issue) => findReferences(config.apiUrl, text, issue),
      read: (identifier, audience, signal) => readReferenced(contextFor(signal), identifier, audience),
    },
    commentUrl,
    isPrivate: (repo, signal) => isPrivate(contextFor(signal), repo),
    describeSetup: async (signal) =>
      introduction(await auth.identity(signal), config.label) + (webhooks ? "" : SWEEP_ALONE),
    receive: (request) => receive(webhooks, request),
    interpret: async (payload, signal) =>
      interpretPayload(contextFor(signal), webhookPayloadSchema.parse(payload)),
    sweep: (collect, signal, repos) => sweep(withRepos(contextFor(signal), repos), collect),
    dropCopies: (issue, id, signal) => dropCopies(commentsOn(contextFor(signal), issue), id),
    isAuthorised: (issue, person, signal) =>
      hasWriteAccess(contextFor(signal), addressOf(issue).repo, person.name),
    isByTeam: (issue, signal) => isByTeam(contextFor(signal), issue),
    read: (issue, trusted, signal) => readIssue(contextFor(signal), issue, trusted),
    write: (issue, id, write, signal) => applyWrite(contextFor(signal), issue, id, write),
    createIssue: (draft, signal) => createIssue(contextFor(signal), draft),
    fetchFile: (issue, url, maxBytes, signal) => fetchUpload(contextFor(signal), issue, url, maxBytes),
  };
}

async function interpretPayload(
  context: GitHubContext,
  payload: WebhookPayload,
): Promise<TrackerEvent | PullEvent | Ignored> {
  if (payload.action === "pull") {
    const { pusher } = payload;
    const event = await pullEventOf(payload, (name) => withConfiguredName(context, name));
    if (!pusher || !(await context.identity()).is(pusher)) return event;
    const detail = "The bot pushed this itself.";
    return { kind: "ignored", issue: event.names[0] ?? null, reason: "own_write", detail };
  }
  const event = interpret(payload, await context.identity(), context.config.label);
  if (event.kind === "comment" && event.onPullRequest)
    event.issue = { ...event.issue, identifier: await withConfiguredName(context, event.issue.identifier) };
  const readLater = "readLater" in payload && payload.readLater;
  if (!readLater || (event.kind !== "request" && event.kind !== "comment")) return event;
  return checkLaterEdits(context, event, readLater.author);
}

function introduction({ login, assignee, botNames }: Identity, label: string): string {
  const ways = `add the label "${label}" or mention ${botNames.map((name) => `@${name}`).join(" or ")}`;
  if (assignee !== null) return `GitHub, as ${login}: assign an issue to ${assignee}, ${ways}.`;
  return `GitHub, as ${login}: labels and mentions only, since github.assignee is not set. To dispatch, ${ways}.`;
}
