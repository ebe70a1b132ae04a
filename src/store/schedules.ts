import type { Redis } from "ioredis";
import { z } from "zod";
import { issueSchema } from "../dispatch/model/issue.js";
import { parseStored } from "./dispatches/records.js";
import { keys } from "./keys.js";

const recordSchema = z.object({
  /** The settings under which `through` was computed. When they change, the schedule starts afresh. */
  basis: z.string().default(""),
  /** Every occurrence up to this time is dealt with. */
  through: z.number().default(0),
  /** An operator's choice, which overrides the config's. */
  enabled: z.boolean().nullable().default(null),
  /** The id of a due run, stored until its issue has been both filed and dispatched. */
  pending: z.string().nullable().default(null),
  last: z.object({ issue: issueSchema, at: z.number() }).nullable().default(null),
});
export type ScheduleRecord = z.infer<typeof recordSchema>;

export async function loadSchedule(redis: Redis, name: string): Promise<ScheduleRecord> {
  return parseStored(recordSchema, (await redis.get(keys.schedule(name))) ?? "{}");
}

export async function saveSchedule(redis: Redis, name: string, record: ScheduleRecord): Promise<void> {
  await redis.set(keys.schedule(name), JSON.stringify(record));
}
