// Redis, the git remote and the issues, as plain JSON. The release that writes a snapshot runs this file too.
import { execa } from "execa";
import type { Redis } from "ioredis";
import type { World } from "../e2e/support/world.js";

/** One issue for each, in the order of their numbers. */
export const CASES = [
  "archived",
  "done",
  "stuck",
  "cancelled",
  "question",
  "approval",
  "paused",
  "plan",
  "auditing",
  "rework",
  "working",
  "dispatched",
  "inbox",
] as const;
export type Case = (typeof CASES)[number];
export const SETTINGS = { repo: { protect: ["migrations/**"] }, config: { planApproval: true } };

const GITHUB = "https://github.invalid";

export interface Snapshot {
  began: number;
  /** The commands that make each key. */
  redis: string[][];
  /** For `git fast-import`. */
  git: string;
  comments: Record<Case, string[]>;
  pullRequests: { title: string; head: string; base: string; body: string }[];
}

export async function openIssues({ github }: World) {
  const issues = {} as Record<Case, Awaited<ReturnType<typeof github.openIssue>>>;
  for (const name of CASES)
    issues[name] = await github.openIssue({
      title: `Case-${name}`,
      body: "The greeting should be friendly.",
    });
  return issues;
}

export async function takeSnapshot(
  world: World,
  began: number,
  issues: Awaited<ReturnType<typeof openIssues>>,
) {
  const redis: string[][] = [];
  for (const key of (await world.store.keys("*")).toSorted()) {
    redis.push(...(await commandsFor(world.store, key)));
    const ttl = await world.store.pttl(key);
    if (ttl > 0) redis.push(["PEXPIRE", key, String(ttl)]);
  }
  const said = (name: Case) => issues[name].comments().flatMap(({ byBot, body }) => (byBot ? [body] : []));
  const snapshot: Omit<Snapshot, "git"> = {
    began,
    redis,
    comments: Object.fromEntries(CASES.map((name) => [name, said(name)])) as Snapshot["comments"],
    pullRequests: world.github
      .pullRequests()
      .map(({ title, head, base, body }) => ({ title, head, base, body })),
  };
  const portable = JSON.parse(JSON.stringify(snapshot).replaceAll(world.github.url, GITHUB));
  return { ...portable, git: `${await world.remote.git("fast-export", "--all")}\n` } as Snapshot;
}

/** Into a world that has no issue yet. Nobody is told of what this does. */
export async function loadSnapshot(world: World, stored: Snapshot) {
  const snapshot: Snapshot = JSON.parse(JSON.stringify(stored).replaceAll(GITHUB, world.github.url));
  for (const [name, ...args] of snapshot.redis) await world.store.call(name!, ...args);
  await execa("git", ["fast-import", "--quiet", "--force"], { cwd: world.remote.path, input: stored.git });

  async function post(path: string, body: object) {
    const response = await fetch(`${world.github.url}/repos/acme/api/${path}`, {
      method: "POST",
      headers: { authorization: `Bearer ${world.github.config.token}` },
      body: JSON.stringify(body),
    });
    if (!response.ok) throw new Error(`${path}: ${await response.text()}`);
  }
  const issues = await openIssues(world);
  for (const [index, name] of CASES.entries()) {
    await issues[name].assign();
    for (const body of snapshot.comments[name]) await post(`issues/${index + 1}/comments`, { body });
  }
  for (const pull of snapshot.pullRequests) await post("pulls", pull);
  return issues;
}

async function commandsFor(redis: Redis, key: string): Promise<string[][]> {
  const type = await redis.type(key);
  switch (type) {
    case "none":
      return [];
    case "string":
      return [["SET", key, (await redis.get(key)) ?? ""]];
    case "hash":
      return [["HSET", key, ...Object.entries(await redis.hgetall(key)).flat()]];
    case "list":
      return [["RPUSH", key, ...(await redis.lrange(key, 0, -1))]];
    case "set":
      return [["SADD", key, ...(await redis.smembers(key))]];
    case "zset": {
      const scored = async (member: string) => [String(await redis.zscore(key, member)), member];
      return [["ZADD", key, ...(await Promise.all((await redis.zrange(key, "0", "-1")).map(scored))).flat()]];
    }
    case "stream":
      // BullMQ's log of events is long, and nothing reads it.
      if (key.startsWith("cs:queue:")) return [];
      return (await redis.xrange(key, "-", "+")).map(([id, fields]) => ["XADD", key, id, ...fields]);
    default:
      throw new Error(`${key} is a ${type}.`);
  }
}
