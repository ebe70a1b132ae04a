import { expect, test } from "vitest";
import { until } from "./support/until.js";
import { GOOD_WORK, passesAudit, startWorld } from "./support/world.js";

function send(url: string, path: string, headers: Record<string, string>, body?: object, method = "POST") {
  const json = body && { method, body: JSON.stringify(body) };
  return fetch(`${url}/api/v1/${path}`, {
    ...json,
    headers: { ...headers, ...(body && { "content-type": "application/json" }) },
  });
}

async function signIn(url: string, token: string, headers = {}) {
  const response = await send(url, "session", headers, { token });
  const [setCookie = ""] = response.headers.getSetCookie();
  const { csrfToken } = JSON.parse(await response.text());
  return { status: response.status, setCookie, cookie: setCookie.split(";")[0]!, csrfToken };
}

async function listen(url: string, query: string, cookie: string) {
  const response = await send(url, `events${query}`, { cookie });
  const stream = { text: "", ended: false };
  const sink = new WritableStream({
    write: (chunk: Uint8Array) => void (stream.text += Buffer.from(chunk).toString()),
  });
  const end = () => (stream.ended = true);
  response.body!.pipeTo(sink).then(end, end);
  return stream;
}

test("a browser signs in on one node, and follows and steers a dispatch from another", async () => {
  const world = await startWorld();
  const { token } = world.settings.server;
  const first = world.url();
  const web = await world.start("web");
  world.deliverTo(first);

  const page = await fetch(web.url);
  expect(page.headers.get("content-security-policy")).toMatch(
    /^default-src 'none'; script-src 'self'; style-src 'self';/,
  );
  expect(await page.text()).toContain('src="app.js"');
  for (const path of [
    "session",
    "board",
    "search",
    "system",
    "events",
    "dispatches/x/audits",
    "dispatches/x/conversation",
  ]) {
    expect(
      (await send(web.url, path, { cookie: `countersign_session=${"a".repeat(43)}` })).status,
      path,
    ).toBe(401);
  }
  expect(await signIn(first, "wrong")).toMatchObject({ status: 401, setCookie: "" });
  expect((await signIn(first, token, { "x-forwarded-proto": "https" })).setCookie).toMatch(/; Secure$/);
  const { cookie, setCookie, csrfToken } = await signIn(first, token);
  expect(setCookie).toMatch(/; HttpOnly; SameSite=Strict$/);
  expect(setCookie).not.toContain(token);
  const read = async (path: string) => JSON.parse(await (await send(web.url, path, { cookie })).text());

  const everything = await listen(web.url, "", cookie);
  const issue = await world.open();
  await issue.assign();
  const worker = await world.worker();
  const { id } = await issue.is("working");
  const one = await listen(web.url, `?dispatch=${id}`, cookie);
  await until("the subscription", () => everything.text.includes("event: change"));
  worker.mutters("Reading the code");
  await until("news of the transcript", () => one.text.includes("event: transcript"));
  expect(everything.text).not.toContain("transcript");
  expect(await world.store.pubsub("NUMSUB", "cs:transcript-news")).toEqual(["cs:transcript-news", 1]);

  one.text = "";
  worker.does({ files: { "greeting.txt": "hello, stranger\n" }, say: "Done." });
  await issue.says("Work report");
  await until("news of the change", () => one.text.includes("event: change"));
  (await world.auditor()).fails("It is cold.");
  await issue.says("Audit failed");
  const second = await world.worker();

  const command = async (headers: Record<string, string>) =>
    (await send(web.url, `dispatches/${id}/commands`, { cookie, ...headers }, { command: "ack" })).status;
  const other = await signIn(first, token);
  expect(await command({})).toBe(403);
  expect(await command({ "x-csrf-token": other.csrfToken })).toBe(403);
  expect(await command({ "x-csrf-token": csrfToken })).toBe(409);
  const { commands } = await read(`dispatches/${id}/conversation`);
  expect(commands).toContain("pause");
  expect(commands).not.toContain("ack");

  second.does(GOOD_WORK);
  await passesAudit(world, issue);
  const audits = (await read(`dispatches/${id}/audits`)).items;
  expect(audits.map(({ attempt, report, diff }) => [attempt, report.gaps, diff.files[0].patch])).toEqual([
    [1, ["It is cold."], "@@ -1 +1 @@\n-hello\n+hello, stranger"],
    [2, [], "@@ -1 +1 @@\n-hello\n+hello, friend"],
  ]);
  const said = (await read(`dispatches/${id}/conversation`)).items.filter(({ author }) => author === null);
  expect(said.map(({ text }) => /^## (\w+ \w+)/.exec(text)?.[1])).toEqual([
    "Work report",
    "Audit failed",
    "Work report",
    "Audit passed",
  ]);
  expect((await read("search?q=WARMLY+greet&state=done")).items).toMatchObject([{ id }]);
  expect((await read("system")).nodes).toMatchObject([{ role: "all", silent: false }, { role: "web" }]);

  const crowd = await Promise.all(Array.from({ length: 199 }, () => send(web.url, "events", { cookie })));
  expect(crowd.filter(({ status }) => status !== 200)).toMatchObject([{ status: 429 }]);

  await send(first, "session", { cookie, "x-csrf-token": csrfToken }, {}, "DELETE");
  expect((await send(web.url, "board", { cookie })).status).toBe(401);
  await web.stop();
  await until("the streams to end with their node", () => everything.ended && one.ended);
  expect((await world.api("/system")).body.nodes).toHaveLength(1);
  for (const secret of [token, cookie.split("=")[1]]) expect(world.logs.join("")).not.toContain(secret);
});
