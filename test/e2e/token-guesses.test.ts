import { expect, test } from "vitest";
import { keys } from "../../src/store/keys.js";
import { startWorld } from "./support/world.js";

const DOORS = ["api", "metrics", "sign-in"] as const;

/** `from` is what a reverse proxy on this machine would say of the client. Nothing connects to it. */
function offer(url: string, door: (typeof DOORS)[number], token: string, from?: string) {
  const forwarded: Record<string, string> = from ? { "x-forwarded-for": from } : {};
  if (door === "sign-in") {
    const headers = { ...forwarded, "content-type": "application/json" };
    return fetch(`${url}/api/v1/session`, { method: "POST", headers, body: JSON.stringify({ token }) });
  }
  const headers = { ...forwarded, authorization: `Bearer ${token}` };
  return fetch(`${url}${door === "api" ? "/api/v1/openapi.json" : "/metrics"}`, { headers });
}

async function countOf(status: number, times: number, send: (index: number) => Promise<Response>) {
  const replies = await Promise.all(Array.from({ length: times }, (_, index) => send(index)));
  return replies.filter((reply) => reply.status === status).length;
}

test("ten wrong tokens close every door on every node, but not to a session or a webhook", async () => {
  const world = await startWorld();
  const { token } = world.settings.server;
  const urls = [world.url(), (await world.start("web")).url] as const;
  const session = await offer(urls[0], "sign-in", token);
  const cookie = session.headers.getSetCookie()[0]!.split(";")[0]!;
  const { csrfToken } = JSON.parse(await session.text());

  expect(await countOf(401, 30, (n) => offer(urls[n % 2]!, DOORS[n % 3]!, `guess-${n}`))).toBe(10);
  for (const url of urls) {
    for (const door of DOORS) {
      const seen = async (offered: string) => {
        const reply = await offer(url, door, offered);
        expect(Number(reply.headers.get("retry-after"))).toBeGreaterThan(0);
        expect(Number(reply.headers.get("retry-after"))).toBeLessThanOrEqual(600);
        return [reply.status, [...reply.headers.keys()], (await reply.text()).replace(/\d+/, "N")];
      };
      const right = await seen(token);
      expect(right[0]).toBe(429);
      expect(await seen("wrong again")).toEqual(right);
    }
  }

  expect((await fetch(`${urls[1]}/api/v1/board`, { headers: { cookie } })).status).toBe(200);
  const signOut = (headers: object) =>
    fetch(`${urls[1]}/api/v1/session`, { method: "DELETE", headers: { cookie, ...headers } });
  // A cookie alone must not buy free guesses.
  expect((await signOut({ authorization: `Bearer ${token}` })).status).toBe(429);
  expect((await signOut({ "x-csrf-token": csrfToken })).status).toBe(200);
  const issue = await world.open();
  await issue.assign();
  await world.worker();

  const own = keys.guessesFrom("127.0.0.1");
  const [oldest = ""] = await world.store.zrange(own, "0", "0");
  await world.store.zincrby(own, -600_000, oldest);
  expect((await offer(urls[1], "api", token)).status).toBe(200);
  await issue.reaches("working");
});

test("behind a proxy a stranger spends only their own guesses, and forged addresses run out too", async () => {
  const world = await startWorld();
  const { token } = world.settings.server;
  const status = async (offered: string, from?: string) =>
    (await offer(world.url(), "api", offered, from)).status;

  expect(await countOf(401, 15, () => offer(world.url(), "metrics", "an old token", "192.0.2.1"))).toBe(15);
  expect(await status(token, "192.0.2.1")).toBe(200);

  const stranger = (n: number) => offer(world.url(), "api", `a-${n}`, `192.0.2.${n}, 198.51.100.7`);
  expect(await countOf(401, 15, stranger)).toBe(10);
  expect(await status(token, "198.51.100.7")).toBe(429);
  expect(await status(token, "192.0.2.2")).toBe(200);
  expect(await status(token)).toBe(200);

  expect(await countOf(401, 100, (n) => offer(world.url(), "api", `b-${n}`, `203.0.113.${n}`))).toBe(89);
  expect(await status(token, "203.0.113.200")).toBe(429);
  expect([await status(token, "192.0.2.1"), await status(token)]).toEqual([200, 200]);
});

test("a Redis that is full takes the token, and gives no free guesses", async () => {
  const world = await startWorld({ idle: true });
  const { token } = world.settings.server;
  const { url } = await world.start("web");
  expect((await offer(url, "api", token)).status).toBe(200);
  await world.store.config("SET", "maxmemory", "1");

  expect((await offer(url, "api", token)).status).toBe(200);
  expect(await countOf(401, 15, (n) => offer(url, "api", `guess-${n}`))).toBe(10);
  expect((await offer(url, "api", token)).status).toBe(429);
  await world.store.config("SET", "maxmemory", "0");
});
