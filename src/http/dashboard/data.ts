import type { Redis } from "ioredis";
import { z } from "zod";
import { shorten } from "../../common/text.js";
import type { Dispatch } from "../../dispatch/model/dispatch.js";
import { stateSchema } from "../../dispatch/model/states.js";
import { asksQuestion } from "../../dispatch/waits.js";
import type { Services } from "../../engine/services.js";
import { SILENT_AFTER_MS } from "../../engine/sweeps/heartbeat.js";
import { nextStep } from "../../messages/advice.js";
import { acceptedCommands } from "../../operator/commands.js";
import { mergingViewOf } from "../../operator/merging.js";
import { dated, type DispatchView, liveViewsOf } from "../../operator/views.js";
import { nameIn } from "../../platforms/registry.js";
import { loadAudits, loadMessages } from "../../store/dispatches/journal.js";
import {
  failedWrites,
  idsWithFailedWrites,
  latestFailedWrites,
  pendingWriteIds,
} from "../../store/dispatches/pending-writes.js";
import { listDispatches } from "../../store/dispatches/queries.js";
import { outboxJobSchema } from "../../store/dispatches/records.js";
import { needingPerson, searchDispatches } from "../../store/dispatches/search.js";
import { keys } from "../../store/keys.js";
import { listNodes } from "../../store/nodes.js";
import type { App } from "../openapi.js";
import { dispatchParams, requireDispatch } from "../routes/dispatches.js";
import { cursorFilter, filter, limitFilter } from "../routes/filters.js";
import type { Audits, Board, Card, ConversationReply, Results, System } from "./replies.js";

const CARDS_PER_COLUMN = 4;

const boardQuery = z.strictObject({ limit: limitFilter });
const searchQuery = z.strictObject({
  q: z.string().max(200).default(""),
  state: filter(stateSchema.optional()),
  limit: limitFilter,
  cursor: cursorFilter,
});

export function dataRoutes(app: App, services: Services): void {
  const { redis } = services;
  const byId = { schema: { params: dispatchParams } };

  app.get("/api/v1/board", { schema: { querystring: boardQuery } }, ({ query }) =>
    boardOf(services, query.limit),
  );
  app.get(
    "/api/v1/search",
    { schema: { querystring: searchQuery } },
    async ({ query: { q, ...rest } }): Promise<Results> => {
      const { items, next } = await searchDispatches(redis, { text: q, name: nameIn(q), ...rest });
      return { items: await cardsOf(redis, items), next };
    },
  );
  app.get("/api/v1/dispatches/:id/conversation", byId, async ({ params }) =>
    conversationOf(services, await requireDispatch(redis, params.id)),
  );
  app.get("/api/v1/dispatches/:id/audits", byId, async ({ params }) =>
    auditsOf(services, await requireDispatch(redis, params.id)),
  );
  app.get("/api/v1/system", () => systemOf(services));
}

async function cardsOf(redis: Redis, dispatches: Dispatch[]): Promise<Card[]> {
  return (await liveViewsOf(redis, dispatches)).map(cardOf);
}

function cardOf(view: DispatchView): Card {
  const { id, issue, title, repo, state, reason, attempt, maxAttempts, cost, updatedAt, running } = view;
  const detail = view.detail && shorten(view.detail, 300);
  return {
    id,
    issue,
    title,
    repo,
    state,
    grade: view.grade,
    reason,
    detail,
    attempt,
    maxAttempts,
    usd: cost.usd,
    updatedAt,
    running,
  };
}

async function boardOf({ redis }: Services, limit: number): Promise<Board> {
  const [needsPerson, failing, columns] = await Promise.all([
    needingPerson(redis, limit),
    idsWithFailedWrites(redis),
    Promise.all(
      stateSchema.options.map(async (state) => {
        const [count, { items }] = await Promise.all([
          redis.zcard(keys.index(state)),
          listDispatches(redis, { state, limit: CARDS_PER_COLUMN }),
        ]);
        return { state, count, items: await cardsOf(redis, items) };
      }),
    ),
  ]);
  return {
    needsPerson: { count: needsPerson.count, items: await cardsOf(redis, needsPerson.items) },
    columns,
    withFailedWrites: failing.length,
    ...(await mergingViewOf(redis)),
  };
}

async function conversationOf(services: Services, dispatch: Dispatch): Promise<ConversationReply> {
  const { id, task, reason, choices, state, checkpoint } = dispatch;
  return {
    description: task?.description ?? null,
    items: await messagesOf(services.redis, id),
    choices: asksQuestion(reason) ? choices : [],
    advice: reason && state !== "cancelled" ? nextStep(reason) : null,
    checkpoint: checkpoint?.commit ?? null,
    commands: acceptedCommands(services, dispatch),
    workflows: Object.keys(services.config.resolvedWorkflows),
  };
}

/** A write can move from pending to failed at any time. Reading the lists in that order cannot miss it. */
async function messagesOf(redis: Redis, id: string): Promise<ConversationReply["items"]> {
  const [messages, pending, failed] = await Promise.all([
    loadMessages(redis, id),
    pendingWriteIds(redis, id),
    failedWrites(redis, id),
  ]);
  return messages.map(({ write = "", dropped, ...message }) => {
    const lost = dropped === true || failed.some((one) => one.id === write && !one.retrying);
    return { ...dated(message), unposted: lost ? "failed" : pending.includes(write) ? "waiting" : null };
  });
}

/** The dispatch's own copy of its last audit replaces the journal's, because it has the approvals given since. */
async function auditsOf({ redis }: Services, { id, audit, reason, approvals }: Dispatch): Promise<Audits> {
  const records = await loadAudits(redis, id);
  const last = records.findLast(
    (record) => record.attempt !== null && record.report.commit === (audit?.unsignedCommit ?? audit?.commit),
  );
  const items = records.map((record) => (audit && record === last ? { ...record, report: audit } : record));
  return {
    items: items.map(({ report, ...record }) => {
      const findings = report.findings.map((finding) =>
        finding.approval === "pending" && approvals.includes(finding.digest)
          ? { ...finding, approval: "given" as const }
          : finding,
      );
      const awaitsApproval = reason === "approval_needed" && report === audit;
      return dated({ ...record, report: { ...report, findings }, awaitsApproval });
    }),
  };
}

async function systemOf({ redis, queues }: Services): Promise<System> {
  const [nodes, inbox, failed, depths] = await Promise.all([
    listNodes(redis),
    redis.xlen(keys.inbox),
    latestFailedWrites(redis, 50),
    Promise.all(
      outboxJobSchema.shape.queue.options.map(async (name) => ({ name, ...(await queues.measure(name)) })),
    ),
  ]);
  return {
    nodes: nodes.map((node) => ({
      ...node,
      startedAt: new Date(node.startedAt).toISOString(),
      seenAt: new Date(node.seenAt).toISOString(),
      silent: Date.now() - node.seenAt > SILENT_AFTER_MS,
    })),
    inbox,
    queues: depths,
    failedWrites: failed.map(({ dispatchId, issue, at, write, error, retrying }) =>
      dated({ dispatch: dispatchId, issue: issue.identifier, at, kind: write.kind, error, retrying }),
    ),
  };
}
