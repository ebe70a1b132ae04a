import { createHash } from "node:crypto";
import type { Redis } from "ioredis";
import { z } from "zod";
import { defineScript } from "./connection.js";
import { parseStored } from "./dispatches/records.js";
import { keys } from "./keys.js";

const MOST_PER_REPO = 200;

const lessonSchema = z.object({
  id: z.string(),
  repo: z.string(),
  text: z.string(),
  /** The issue whose audit found it. */
  issue: z.string(),
  url: z.string(),
  at: z.number(),
});
export type Lesson = z.infer<typeof lessonSchema>;

// The JSON is only searched, since cjson refuses some of what JavaScript writes.
const keepScript = defineScript(`
  redis.call("SADD", KEYS[2], ARGV[1])
  for index = 2, #ARGV, 2 do redis.call("HSET", KEYS[1], ARGV[index], ARGV[index + 1]) end
  while redis.call("HLEN", KEYS[1]) > ${MOST_PER_REPO} do
    local all, oldest, least = redis.call("HGETALL", KEYS[1]), nil, math.huge
    for index = 1, #all, 2 do
      local at = tonumber(string.match(all[index + 1], '^{"at":(%d+)')) or 0
      if at < least then oldest, least = all[index], at end
    end
    redis.call("HDEL", KEYS[1], oldest)
  end
`);

/** Stores gaps as lessons. A known gap only gets the newer source. Over the limit, the oldest are removed. */
export async function saveLessons(
  redis: Redis,
  { at, repo, issue, url }: Omit<Lesson, "id" | "text">,
  gaps: string[],
): Promise<void> {
  const entries = gaps.flatMap((text) => {
    const words = text
      .toLowerCase()
      .replace(/[\s.,]+/g, " ")
      .trim();
    const id = createHash("sha256").update(`${repo}\n${words}`).digest("hex").slice(0, 12);
    return [id, JSON.stringify({ at, id, repo, text, issue, url })];
  });
  await keepScript(redis, [keys.lessons(repo), keys.lessonRepos], [repo, ...entries]);
}

/** The lessons of one repo, or of all, newest first. */
export async function listLessons(redis: Redis, repo?: string): Promise<Lesson[]> {
  const repos = repo === undefined ? await redis.smembers(keys.lessonRepos) : [repo];
  const stored = await Promise.all(repos.map((name) => redis.hvals(keys.lessons(name))));
  return stored
    .flat()
    .map((json) => parseStored(lessonSchema, json))
    .toSorted((a, b) => b.at - a.at || a.id.localeCompare(b.id));
}

/** Whether there was such a lesson. */
export async function deleteLesson(redis: Redis, id: string): Promise<boolean> {
  const repos = await redis.smembers(keys.lessonRepos);
  return (await Promise.all(repos.map((repo) => redis.hdel(keys.lessons(repo), id)))).includes(1);
}
