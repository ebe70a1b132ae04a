// One short line for each dispatch, which Redis scans by itself. A node holds no index in memory.
import type { Redis } from "ioredis";
import { z } from "zod";
import type { Dispatch } from "../../dispatch/model/dispatch.js";
import type { State } from "../../dispatch/model/states.js";
import { asksPerson, waitRuleFor } from "../../dispatch/waits.js";
import { defineScript } from "../connection.js";
import { keys } from "../keys.js";
import { type DispatchPage, findDispatch, listDispatches, loadDispatches } from "./queries.js";

/** Takes Redis a few milliseconds, so that no webhook waits long behind a search. */
const LINES_PER_CALL = 4000;

/**
 * A dispatch's entries in the search index and in the list of those that need a person. `line` is its id, its state and
 * the text to search. `needyAt` is since when it has needed a person, or "" if it needs none.
 */
export function listingOf(dispatch: Dispatch): { line: string; needyAt: string } {
  const { id, state, issue, target, round, reason, acknowledged, endedAt, waitingSince } = dispatch;
  const text = [issue.identifier, issue.title.slice(0, 300), target?.repo, round.by.name, reason].join(" ");
  const needy =
    state === "stuck"
      ? !acknowledged
      : state === "waiting" && (asksPerson(reason) || waitRuleFor(reason)?.endedBy === "fix");
  return { line: `${id} ${state} ${folded(text)}`, needyAt: needy ? String(endedAt ?? waitingSince) : "" };
}

/** The round trip through UTF-8 replaces lone surrogates, which Lua's JSON parser rejects. */
function folded(text: string): string {
  return Buffer.from(text.normalize("NFKC").toLowerCase()).toString();
}

const scan = defineScript(`
  local lines = redis.call("ZREVRANGEBYSCORE", KEYS[1], ARGV[1], "-inf", "LIMIT", 0, ${LINES_PER_CALL})
  local wanted, state, ids = tonumber(ARGV[2]), ARGV[3], {}
  for _, line in ipairs(lines) do
    local gap = string.find(line, " ", 1, true)
    local matches = state == "" or string.sub(line, gap + 1, gap + #state) == state
    for word = 4, #ARGV do matches = matches and string.find(line, ARGV[word], gap, true) end
    if matches then
      ids[#ids + 1] = string.sub(line, 1, gap - 1)
      if #ids == wanted then return { ids, redis.call("ZSCORE", KEYS[1], line) } end
    end
  end
  return { ids, #lines == ${LINES_PER_CALL} and redis.call("ZSCORE", KEYS[1], lines[#lines]) or "" }
`);
const scannedSchema = z.tuple([z.array(z.string()), z.coerce.string()]);

/** The dispatches that contain every word, newest first, after any that `name` identifies. */
export async function searchDispatches(
  redis: Redis,
  {
    text,
    name,
    state,
    limit,
    cursor,
  }: { text: string; name: string; state?: State; limit: number; cursor?: string },
): Promise<DispatchPage> {
  const words = folded(text).split(/\s+/).filter(Boolean);
  if (words.length === 0) return listDispatches(redis, { state, limit, cursor });

  const ids: string[] = [];
  let reached = cursor;
  while (reached !== "" && ids.length < limit) {
    const from = reached === undefined ? "+inf" : `(${reached}`;
    const [found, last] = scannedSchema.parse(
      await scan(redis, [keys.search], [from, limit - ids.length, state ?? "", ...words]),
    );
    ids.push(...found);
    reached = last;
  }
  const named = await dispatchesNamed(redis, name);
  const first = cursor === undefined ? named.filter((one) => (state ?? one.state) === one.state) : [];
  const unnamed = ids.filter((id) => !named.some((one) => one.id === id));
  return { items: [...first, ...(await loadDispatches(redis, unnamed))], next: reached || null };
}

/** Takes the lower-cased name of an issue or a pull request. `#12` and `api#12` may fit one in each of several repos. */
export async function dispatchesNamed(redis: Redis, name: string): Promise<Dispatch[]> {
  const exact = await findDispatch(redis, name);
  if (exact || !/^[\w.-]*#\d+$/.test(name)) return exact ? [exact] : [];

  const match = `${name.startsWith("#") ? "*" : "*/"}${name.replace("#", "[#!]")}`;
  const batches = await redis.hscanStream(keys.identifiers, { match, count: LINES_PER_CALL }).toArray();
  const namesAndIds = z.array(z.string()).parse(batches.flat());
  const ids = new Set(namesAndIds.filter((_, index) => index % 2 === 1));
  return (await loadDispatches(redis, [...ids])).toSorted((one, other) => other.createdAt - one.createdAt);
}

/** The dispatches that need a person, most recent first. */
export async function needingPerson(
  redis: Redis,
  limit: number,
): Promise<{ count: number; items: Dispatch[] }> {
  const [count, ids] = await Promise.all([
    redis.zcard(keys.needy),
    redis.zrevrange(keys.needy, 0, limit - 1),
  ]);
  return { count, items: await loadDispatches(redis, ids) };
}
