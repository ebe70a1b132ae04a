import { dropCopies } from "../forge/comments.js";
import { COMMENT_LIMIT } from "../forge/marker.js";
import { addressOf, commentUrl } from "../forge/names.js";
import { withRepos } from "../forge/sweep.js";
import type { Connection, ConnectOptions } from "../platform.js";
import type { Tracker } from "../tracker.js";
import { mayDirect } from "./authorisation.js";
import type { GiteaConfig } from "./config.js";
import { createContextFor } from "./context.js";
import { fetchAttachment } from "./issues/attachments.js";
import { commentsOn } from "./issues/comments.js";
import { createIssue } from "./issues/create.js";
import { createMemos } from "./issues/memos.js";
import { isByTeam, readIssue } from "./issues/read.js";
import { findReferences, readReferenced } from "./issues/references.js";
import { applyWrite } from "./issues/write.js";
import { createGiteaHost } from "./pulls/code-host.js";
import { sweep } from "./sweep/index.js";
import { interpret } from "./webhooks/interpret.js";
import { payloadSchema } from "./webhooks/payload.js";
import { receive } from "./webhooks/receive.js";

const SWEEP_ALONE =
  " Since gitea.webhookSecret is not set, webhooks are refused and the sweep alone is in use.";

export function connectGitea(options: Omit<ConnectOptions<GiteaConfig>, "redis">): Required<Connection> {
  const { config, currentConfig } = options;
  const repoNames = (): string[] => Object.keys(currentConfig().repos);
  const contextFor = createContextFor({ ...options, repoNames });

  const tracker: Tracker = {
    commentLimit: COMMENT_LIMIT,
    clock: contextFor(new AbortController().signal).clock,
    memos: createMemos(contextFor),
    references: {
      findIn: (text, issue) => findReferences(config.url, repoNames(), text, issue),
      read: (identifier, audience, signal) => readReferenced(contextFor(signal), identifier, audience),
    },
    commentUrl,
    async describeSetup(signal) {
      const { login } = await contextFor(signal).bot();
      const ways = `assign an issue to ${login}, add the label "${config.label}" or mention @${login}`;
      return `Gitea, as ${login}: ${ways}.${config.webhookSecret === undefined ? SWEEP_ALONE : ""}`;
    },
    receive: async (request) => receive(config, request),
    interpret: async (payload, signal) => interpret(contextFor(signal), payloadSchema.parse(payload)),
    sweep: (collect, signal, repos) => sweep(withRepos(contextFor(signal), repos), collect),
    dropCopies: (issue, id, signal) => dropCopies(commentsOn(contextFor(signal), issue), id),
    isAuthorised: (issue, { id, name }, signal) =>
      mayDirect(contextFor(signal), addressOf(issue).repo, { id: Number(id), login: name }),
    isByTeam: (issue, signal) => isByTeam(contextFor(signal), issue),
    read: (issue, trusted, signal) => readIssue(contextFor(signal), issue, trusted),
    write: (issue, id, write, signal) => applyWrite(contextFor(signal), issue, id, write),
    createIssue: (draft, signal) => createIssue(contextFor(signal), draft),
    fetchFile: (issue, url, maxBytes, signal) => fetchAttachment(contextFor(signal), issue, url, maxBytes),
  };
  return { tracker, host: createGiteaHost(contextFor) };
}
