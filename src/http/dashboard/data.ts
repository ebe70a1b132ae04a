import type { FastifyInstance } from "fastify";
import { z } from "zod";
import { shorten } from "../../common/text.js";
import type { Dispatch } from "../../dispatch/dispatch.js";
import { stateSchema } from "../../dispatch/states.js";
import { SILENT_AFTER_MS } from "../../engine/heartbeat.js";
import type { Node } from "../../engine/node.js";
import { acceptedCommands } from "../../engine/operator.js";
import { dated, viewOf } from "../../engine/views.js";
import { nextStep } from "../../messages/advice.js";
import { listDispatches } from "../../store/dispatches.js";
import { loadAudits, loadMessages } from "../../store/journal.js";
import { keys } from "../../store/keys.js";
import { listNodes } from "../../store/nodes.js";
import { latestFailedWrites } from "../../store/pending-writes.js";
import { outboxJobSchema } from "../../store/records.js";
import { needingPerson, searchDispatches } from "../../store/search.js";
import { dispatchParams, requireDispatch } from "../dispatches.js";
import { parseInput } from "../errors.js";
import { cursorFilter, filter, limitFilter } from "../filters.js";
import type { Audits, Board, Card, Conversation, Results, System } from "./replies.js";

const CARDS_A_COLUMN = 4;

const boardQuery = z.strictObject({ limit: limitFilter });
const searchQuery = z.strictObject({
  q: z.string().max(200).default(""),
  state: filter(stateSchema.optional()),
  limit: limitFilter,
  cursor: cursorFilter,
});

export function dataRoutes(app: FastifyInstance, node: Node): void {
  const { redis } = node;
  const dispatchIn = (params: unknown): Promise<Dispatch> =>
    requireDispatch(redis, parseInput(dispatchParams, params).id);

  app.get("/api/v1/board", ({ query }) => boardOf(node, parseInput(boardQuery, query).limit));
  app.get("/api/v1/search", async ({ query }): Promise<Results> => {
    const { q, ...rest } = parseInput(searchQuery, query);
    const { items, next } = await searchDispatches(redis, { text: q, ...rest });
    return { items: items.map(cardOf), next };
  });
  app.get("/api/v1/dispatches/:id/conversation", async ({ params }) =>
    conversationOf(node, await dispatchIn(params)),
  );
  app.get("/api/v1/dispatches/:id/audits", async ({ params }) => auditsOf(node, await dispatchIn(params)));
  app.get("/api/v1/system", () => systemOf(node));
}

function cardOf(dispatch: Dispatch): Card {
  const { id, issue, title, repo, state, reason, detail, attempt, maxAttempts, cost, updatedAt } =
    viewOf(dispatch);
  const brief = detail && shorten(detail, 300);
  return {
    id,
    issue,
    title,
    repo,
    state,
    reason,
    detail: brief,
    attempt,
    maxAttempts,
    usd: cost.usd,
    updatedAt,
  };
}

async function boardOf({ redis }: Node, mostNeedy: number): Promise<Board> {
  const [needy, withFailedWrites, columns] = await Promise.all([
    needingPerson(redis, mostNeedy),
    redis.zcard(keys.withFailedWrites),
    Promise.all(
      stateSchema.options.map(async (state) => {
        const [count, { items }] = await Promise.all([
          redis.zcard(keys.index(state)),
          listDispatches(redis, { state, limit: CARDS_A_COLUMN }),
        ]);
        return { state, count, items: items.map(cardOf) };
      }),
    ),
  ]);
  return { needsPerson: { count: needy.count, items: needy.items.map(cardOf) }, columns, withFailedWrites };
}

async function conversationOf(node: Node, dispatch: Dispatch): Promise<Conversation> {
  const { id, task, reason, choices, state } = dispatch;
  return {
    description: task?.description ?? null,
    items: (await loadMessages(node.redis, id)).map(dated),
    choices: reason === "question" || reason === "ambiguous_repo" ? choices : [],
    advice: reason && state !== "cancelled" ? nextStep(reason) : null,
    commands: acceptedCommands(node, dispatch),
    workflows: Object.keys(node.config.courses),
  };
}

/** The dispatch's own copy of its last audit has the approvals given since, and older releases kept no other. */
async function auditsOf(
  { redis }: Node,
  { id, audit, round, attempt, updatedAt }: Dispatch,
): Promise<Audits> {
  const records = await loadAudits(redis, id);
  const last = records.findLast(
    (record) => record.attempt !== null && record.report.commit === audit?.commit,
  );
  const items = records.map((record) => (audit && record === last ? { ...record, report: audit } : record));
  if (audit && !last)
    items.unshift({ at: updatedAt, round: round.number, attempt, report: audit, diff: null });
  return { items: items.map(dated) };
}

async function systemOf({ redis, queues }: Node): Promise<System> {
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
    failedWrites: failed.map(({ dispatchId, issue, at, write, error }) =>
      dated({ dispatch: dispatchId, issue: issue.identifier, at, kind: write.kind, error }),
    ),
  };
}
