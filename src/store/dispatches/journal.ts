// A dispatch's messages and audits, kept for its page on the dashboard.
import { deflateSync, inflateSync } from "node:zlib";
import type { Redis } from "ioredis";
import { z } from "zod";
import { auditReportSchema, diffSchema } from "../../dispatch/model/audit-report.js";
import { defineScript } from "../connection.js";
import { keys } from "../keys.js";
import { loadList, parseStored } from "./records.js";

export const KEPT_MESSAGES = 200;
export const KEPT_AUDITS = 20;

const messageSchema = z.object({
  at: z.number(),
  /** Null for the bot, whose text is Markdown. */
  author: z.string().nullable(),
  command: z.string().nullable(),
  text: z.string(),
  /** The id of the write that puts it on the issue, if one does. */
  write: z.string().optional(),
  /** That write was dropped at the comment limit. */
  dropped: z.boolean().optional(),
});
export type Message = z.infer<typeof messageSchema>;

const auditRecordSchema = z.object({
  at: z.number(),
  round: z.number(),
  /** Null for a commit that a person pushed. */
  attempt: z.number().nullable(),
  report: auditReportSchema,
  diff: diffSchema.nullable(),
});
export type AuditRecord = z.infer<typeof auditRecordSchema>;

export interface Journal {
  messages: Message[];
  audits: AuditRecord[];
}

/** Compressed, because Redis keeps it in memory and diffs and test output shrink well. */
export function packAudit(record: AuditRecord): string {
  return deflateSync(JSON.stringify(record)).toString("base64");
}

/** Oldest first. */
export async function loadAudits(redis: Redis, dispatchId: string): Promise<AuditRecord[]> {
  const stored = await redis.lrange(keys.audits(dispatchId), 0, -1);
  return stored.map((packed) =>
    parseStored(auditRecordSchema, inflateSync(Buffer.from(packed, "base64")).toString()),
  );
}

/** Oldest first. */
export function loadMessages(redis: Redis, dispatchId: string): Promise<Message[]> {
  return loadList(redis, keys.messages(dispatchId), messageSchema);
}

const replaceEntry = defineScript(`
  local index = redis.call("LPOS", KEYS[1], ARGV[1])
  if index then redis.call("LSET", KEYS[1], index, ARGV[2]) end
`);

export async function markDropped(redis: Redis, dispatchId: string, writeId: string): Promise<void> {
  const key = keys.messages(dispatchId);
  for (const json of await redis.lrange(key, 0, -1)) {
    const message = parseStored(messageSchema, json);
    if (message.write === writeId)
      await replaceEntry(redis, [key], [json, JSON.stringify({ ...message, dropped: true })]);
  }
}
