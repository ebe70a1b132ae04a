import type { Redis } from "ioredis";
import { z } from "zod";
import { type Dispatch, pullName, pullRequestOf } from "../../dispatch/model/dispatch.js";
import { waitOf } from "../../dispatch/waits.js";
import { defineScript } from "../connection.js";
import { countsBetween, dayOf, fieldOf } from "../counters.js";
import { DEDUPE_SECONDS, keys } from "../keys.js";
import { toStored } from "./codec.js";
import { type Journal, KEPT_AUDITS, KEPT_MESSAGES, packAudit } from "./journal.js";
import type { HistoryEntry, OutboxJob, PendingWrite } from "./records.js";
import { listingOf } from "./search.js";

const MAX_HISTORY = 1000;

export interface Commit {
  dispatchId: string;
  /** An event is committed once, however often its job runs. */
  eventId: string;
  /** The state that the decision was based on. Version 0 means that the dispatch does not exist. */
  basis: { version: number; dispatch: Dispatch | null };
  /** Null leaves the dispatch as it is. */
  dispatch: Dispatch | null;
  history: HistoryEntry[];
  journal?: Journal;
  writes: PendingWrite[];
  jobs: OutboxJob[];
  /** Requeues the writes that were set aside, ahead of `writes`. */
  resend?: boolean;
  now: number;
}

const commitScript = defineScript(`
  local applied, record, history, writes, outbox, order, all, oldIndex, newIndex, identifiers, failed, running, ended,
    transcript, spend, openPulls, messages, audits, search, needy, withFailed, stats, steady, exams,
    mergeQueue, mergingRepos = unpack(KEYS)
  local c, data = cjson.decode(ARGV[1]), ARGV[2]
  if redis.call("EXISTS", applied) == 1 then return "repeated" end
  if (redis.call("HGET", record, "version") or "0") ~= c.version then return "conflict" end

  redis.call("SET", applied, "", "EX", ${DEDUPE_SECONDS})
  for _, entry in ipairs(c.history) do redis.call("RPUSH", history, entry) end
  redis.call("LTRIM", history, -${MAX_HISTORY}, -1)
  for _, message in ipairs(c.messages) do redis.call("RPUSH", messages, message) end
  redis.call("LTRIM", messages, -${KEPT_MESSAGES}, -1)
  for _, audit in ipairs(c.audits) do redis.call("RPUSH", audits, audit) end
  redis.call("LTRIM", audits, -${KEPT_AUDITS}, -1)
  if c.resend or c.archived then redis.call("ZREM", withFailed, c.id) end
  while c.resend and redis.call("LMOVE", failed, writes, "LEFT", "RIGHT") do end
  for _, write in ipairs(c.writes) do redis.call("RPUSH", writes, write) end
  for _, job in ipairs(c.jobs) do redis.call("ZADD", outbox, c.now, job) end
  if data == "" then return "committed" end

  local position = redis.call("HGET", record, "order") or redis.call("INCR", order)
  redis.call("HINCRBY", record, "version", 1)
  redis.call("HSET", record, "order", position, "run", c.run, "data", data)
  redis.call("ZREM", oldIndex, c.id)
  redis.call(c.run == "" and "SREM" or "SADD", running, c.id)
  redis.call(c.hasOpenPull and "SADD" or "SREM", openPulls, c.id)
  if c.isQueued then
    local last = redis.call("ZRANGE", mergeQueue, -1, -1, "WITHSCORES")[2]
    redis.call("ZADD", mergeQueue, "NX", (tonumber(last) or 0) + 1, c.id)
    redis.call("SADD", mergingRepos, c.repo)
  elseif redis.call("ZREM", mergeQueue, c.id) == 1 and redis.call("EXISTS", mergeQueue) == 0 then
    redis.call("SREM", mergingRepos, c.repo)
  end
  for index = #KEYS - c.blockers + 1, #KEYS do
    redis.call("SADD", KEYS[index], c.id)
    redis.call("EXPIRE", KEYS[index], ${DEDUPE_SECONDS})
  end
  if c.endedAt then
    redis.call("ZADD", ended, "NX", redis.call("HGET", steady, "now") or c.endedAt, c.id)
  else
    redis.call("ZREM", ended, c.id)
  end
  -- Two hosts can have repos of one name. An issue that led to no repo must not take the name of one that did.
  for _, name in ipairs(c.names) do redis.call(c.hasRepo and "HSET" or "HSETNX", identifiers, name, c.id) end
  redis.call("ZREMRANGEBYSCORE", search, position, position)
  redis.call("ZREM", needy, c.id)
  if c.archived then
    redis.call("ZREM", all, c.id)
    redis.call("DEL", history, failed, transcript, messages, audits, spend, exams)
  else
    redis.call("ZADD", all, position, c.id)
    redis.call("ZADD", newIndex, position, c.id)
    redis.call("ZADD", search, position, c.listing.line)
    if c.listing.needyAt ~= "" then redis.call("ZADD", needy, c.listing.needyAt, c.id) end
  end
  for _, count in ipairs(c.counts) do redis.call("HINCRBY", stats, count[1], count[2]) end
  redis.call("PUBLISH", "${keys.changes}", c.id)
  return "committed"
`);

const resultSchema = z.enum(["committed", "conflict", "repeated"]);

/** Stores a decision and everything that follows from it, or nothing at all. */
export async function commit(redis: Redis, change: Commit): Promise<z.infer<typeof resultSchema>> {
  const { dispatchId: id, basis, dispatch } = change;
  const newState = dispatch?.state ?? "dispatched";
  const wait = dispatch && waitOf(dispatch);
  const blockers = wait?.kind === "blocked_by" ? wait.blockers : [];
  const repo = (basis.dispatch ?? dispatch)?.target?.repo ?? "";
  const touched = [
    keys.applied(change.eventId),
    keys.dispatch(id),
    keys.history(id),
    keys.writes(id),
    keys.outbox,
    keys.order,
    keys.index("all"),
    keys.index(basis.dispatch?.state ?? newState),
    keys.index(newState),
    keys.identifiers,
    keys.failedWrites(id),
    keys.running,
    keys.ended,
    keys.transcript(id),
    keys.spend(id),
    keys.openPulls,
    keys.messages(id),
    keys.audits(id),
    keys.search,
    keys.needy,
    keys.withFailedWrites,
    keys.stats(dayOf(dispatch?.createdAt ?? change.now)),
    keys.steadyTime,
    keys.exams(id),
    keys.mergeQueue(repo),
    keys.mergingRepos,
    ...blockers.map(keys.blockedBy),
  ];
  const details = {
    id,
    version: String(basis.version),
    now: String(change.now),
    run: dispatch?.run?.id ?? "",
    names: dispatch ? namesOf(dispatch) : [],
    hasRepo: Boolean(dispatch?.target),
    archived: dispatch?.archived,
    endedAt: dispatch?.endedAt && !dispatch.archived ? String(dispatch.endedAt) : undefined,
    resend: change.resend,
    blockers: blockers.length,
    hasOpenPull:
      dispatch?.delivery?.state === "open" && dispatch.delivery.pullRequest !== null && !dispatch.archived,
    repo,
    isQueued: dispatch?.merge?.phase === "queued",
    counts: (dispatch ? countsBetween(basis.dispatch, dispatch) : []).map((count) => [
      fieldOf(count),
      String(count.amount),
    ]),
    listing: dispatch && listingOf(dispatch),
    messages: (change.journal?.messages ?? []).map((message) => JSON.stringify(message)),
    audits: (change.journal?.audits ?? []).map(packAudit),
    history: change.history.map((entry) => JSON.stringify(entry)),
    writes: change.writes.map((write) => JSON.stringify(write)),
    jobs: change.jobs.map((job) => JSON.stringify(job)),
  };
  const data = dispatch ? JSON.stringify(toStored(dispatch)) : "";
  return resultSchema.parse(await commitScript(redis, touched, [JSON.stringify(details), data]));
}

function namesOf(dispatch: Dispatch): string[] {
  const { issue, target } = dispatch;
  const pull = pullRequestOf(dispatch);
  const names = [
    issue.identifier,
    target && `${target.repo}:${target.branch}`,
    pull && pullName(pull.repo, pull.number),
  ];
  return names.flatMap((name) => (name ? [name.toLowerCase()] : []));
}
