import type { Config } from "../../config/schema/settings.js";
import { TrackerClock } from "../clock.js";
import type { Tracker } from "../tracker.js";
import { createApi } from "./api/client.js";
import type { LinearAccess, LinearContext } from "./context.js";
import { createIssue } from "./issues/create.js";
import { createMemos } from "./issues/memos.js";
import { commentUrl, isByTeam, read } from "./issues/read.js";
import { findReferences, readReferenced } from "./issues/references.js";
import { fetchUpload } from "./issues/uploads.js";
import { applyWrite } from "./issues/write.js";
import { createPeople } from "./people.js";
import { acknowledge } from "./sessions/activities.js";
import { sweep } from "./sweep/index.js";
import { recordAssignment } from "./sweep/known-assignments.js";
import { interpret } from "./webhooks/interpret.js";
import { webhookPayloadSchema } from "./webhooks/payload.js";
import { receive } from "./webhooks/receive.js";

// Linear states no limit for comments. This is a fifth of the one that it states for activities.
const COMMENT_LIMIT = 50_000;

interface LinearOptions extends LinearAccess {
  /** Called at each use, because a reload can change the repos. */
  currentConfig: () => Pick<Config, "repos">;
}

export function createLinear({ config, currentConfig, shared, log }: LinearOptions): Tracker {
  const clock = new TrackerClock("linear", shared);
  const send = createApi({ config, shared, log, clock });
  const people = createPeople(send, config.allow);

  function contextFor(signal: AbortSignal): LinearContext {
    const api: LinearContext["api"] = (operation, variables) => send(operation, variables, signal);
    return { config, shared, log, clock, api, people, repos: currentConfig().repos, signal };
  }

  return {
    commentLimit: COMMENT_LIMIT,
    clock,
    memos: createMemos(contextFor),
    references: {
      findIn: (text, issue) => findReferences(currentConfig().repos, text, issue),
      read: (identifier, audience, signal) => readReferenced(contextFor(signal), identifier, audience),
    },
    commentUrl,
    async describeSetup(signal) {
      const { app, displayName } = await people.bot(signal);
      const line = `Linear: ${app ? "delegate" : "assign"} an issue to ${displayName}, or mention @${displayName}`;
      return config.webhookSecret === undefined
        ? `${line} (no linear.webhookSecret, so the sweep alone is in use)`
        : line;
    },
    async receive(request) {
      // If Redis is down, storing the webhook fails next, and the HTTP route reports that.
      const now = await clock.now().catch(() => clock.estimate());
      return receive(config.webhookSecret, request, now);
    },
    acknowledge: async (payload, signal) =>
      acknowledge(contextFor(signal), webhookPayloadSchema.parse(payload)),
    async interpret(stored, signal) {
      const payload = webhookPayloadSchema.parse(stored);
      await recordAssignment(contextFor(signal), payload);
      return interpret(contextFor(signal), payload);
    },
    sweep: (collect, signal) => sweep(contextFor(signal), collect),
    isAuthorised: (_issue, person, signal) => people.isAuthorised(person, signal),
    isByTeam: (issue, signal) => isByTeam(contextFor(signal), issue),
    read: (issue, trusted, signal) => read(contextFor(signal), issue, trusted),
    write: (issue, key, write, signal) => applyWrite({ ...contextFor(signal), issue, key }, write),
    createIssue: (draft, signal) => createIssue(contextFor(signal), draft),
    fetchFile: (_issue, url, maxBytes, signal) => fetchUpload(contextFor(signal), url, maxBytes),
  };
}
