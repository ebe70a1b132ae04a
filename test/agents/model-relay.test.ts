import { text } from "node:stream/consumers";
import { expect, test } from "vitest";
import type { ProviderAuth } from "../../src/agents/access/credentials.js";
import { withModelAccess } from "../../src/agents/access/model-access.js";
import { httpServer } from "../sandbox/network/servers.js";

const KEY = "the-real-model-key";
const ACCOUNT: ProviderAuth = {
  credentials: ["KEY"],
  relatedVariables: [],
  reserved: /^$/,
  endpoints: [{ variable: "URL", url: "", headers: { variable: "HEADERS", separator: /\n/ } }],
};

function relayed<T>(url: string, use: (env: Record<string, string>) => Promise<T>) {
  const env = { KEY, SAME_KEY: KEY, URL: url, HEADERS: "X-Gateway-Token: a-second-secret" };
  const request = { network: { open: false, allow: [], endpoints: [] } };
  return withModelAccess(ACCOUNT, { env, request, deps: { relays: true, environment: {} } }, (way) =>
    use(way.env),
  );
}

function ask(env, path = "/v1/messages", headers = {}) {
  return fetch(`${env.URL}${path}`, {
    method: "POST",
    body: "hi",
    headers: { "x-api-key": env.KEY, ...headers },
  });
}

test("the key and the secret headers go to the endpoint, and are in none of the run's variables", async () => {
  const model = await httpServer((request, response) => {
    void text(request).then((body) =>
      response.end(JSON.stringify({ ...request.headers, url: request.url, body })),
    );
  });
  await relayed(`${model.url}/team?version=2`, async (env) => {
    expect(JSON.stringify(env)).not.toMatch(/the-real-model-key|a-second-secret/);
    expect(await (await ask(env, "/v1/messages?beta=true", { "x-note": env.KEY })).json()).toMatchObject({
      url: "/team/v1/messages?version=2&beta=true",
      host: model.address,
      body: "hi",
      "x-api-key": KEY,
      "x-gateway-token": "a-second-secret",
      "x-note": env.KEY,
    });
  });
});

test("an answer is passed on as it comes", async () => {
  let finish = () => {};
  const model = await httpServer((_request, response) => {
    response.write("first");
    finish = () => void response.end("second");
  });
  await relayed(model.url, async (env) => {
    const reader = (await ask(env)).body!.pipeThrough(new TextDecoderStream()).getReader();
    expect((await reader.read()).value).toBe("first");
    finish();
    expect((await reader.read()).value).toBe("second");
  });
});

test("an error keeps its status and headers, and loses the key that it quotes", async () => {
  const model = await httpServer((_request, response) => {
    response.writeHead(429, { "retry-after": "7" }).end(`Slow down, ${KEY}.`);
  });
  const answer = await relayed(model.url, async (env) => {
    const response = await ask(env);
    return [response.status, response.headers.get("retry-after"), await response.text()];
  });
  expect(answer).toEqual([429, "7", "Slow down, [redacted]."]);
});

test("a placeholder is good for one run, and only for asking the model", async () => {
  let requests = 0;
  const model = await httpServer((_request, response) => response.end(`${++requests}`));
  const earlier = await relayed(model.url, async (env) => env);
  await expect(ask(earlier)).rejects.toThrow("fetch failed");
  await relayed(model.url, async (env) => {
    expect((await ask({ ...env, KEY: earlier.KEY })).status).toBe(401);
    for (const path of [
      "/key/info",
      "/v1/files",
      "/v1/messages/batches",
      "/v1/threads/t/messages",
      "/v1/models/..%2f..%2fkey/info",
      "/v1/models/%2e%2e/files",
    ])
      expect((await ask(env, path)).status).toBe(404);
    for (const [method, path] of [
      ["DELETE", "/v1/models/mine"],
      ["GET", "/v1/chat/completions"],
    ])
      expect((await fetch(`${env.URL}${path}`, { method, headers: { "x-api-key": env.KEY! } })).status).toBe(
        404,
      );
  });
  expect(requests).toBe(0);
});

test("an endpoint that is down is a 502 that names it", async () => {
  const model = await httpServer();
  model.server.close();
  const answer = await relayed(model.url, async (env) => (await ask(env)).json());
  expect(answer).toMatchObject({ error: { code: 502, message: expect.stringContaining(model.address) } });
});
