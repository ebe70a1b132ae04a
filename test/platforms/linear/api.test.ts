import { createHmac } from "node:crypto";
import { inspect } from "node:util";
import { describe, expect, it, vi } from "vitest";
import { PermanentError, RateLimitError, SetupError } from "../../../src/common/errors.js";
import { createApi } from "../../../src/platforms/linear/api/client.js";
import { createComment, readViewer } from "../../../src/platforms/linear/api/operations.js";
import { log, signal, useLinear } from "./harness.js";

const setUp = useLinear();

async function setUpApi(options?: Parameters<typeof setUp>[0]) {
  const harness = await setUp(options);
  const newApi = (timeoutMs?: number) =>
    createApi({ config: harness.linear.config, shared: harness.shared, log, timeoutMs });
  return {
    ...harness,
    newApi,
    /** One request from a node that has just started. */
    ask: () => newApi()(readViewer, {}, signal),
    tokensFetched: () => harness.operations().filter((operation) => operation === "token").length,
  };
}

function failureOf(request: Promise<unknown>) {
  return request.then(
    () => expect.unreachable("The request should have failed."),
    (error: unknown) => error,
  );
}

describe("credentials", () => {
  it.each([
    ["apiKey", "Linear: assign an issue to acme-bot, or mention @acme-bot"],
    ["oauth", "Linear: delegate an issue to acme-bot, or mention @acme-bot"],
  ] as const)("says what dispatches with %s", async (auth, line) => {
    expect(await (await setUp({ auth })).tracker.describeSetup(signal)).toBe(line);
  });

  it("refuses every webhook without a secret, and says that the sweep alone is in use", async () => {
    const node = (await setUp()).newNode({ webhookSecret: undefined });
    const body = Buffer.from(
      JSON.stringify({ type: "Cycle", action: "create", webhookTimestamp: Date.now() }),
    );
    const headers = { "linear-signature": createHmac("sha256", "").update(body).digest("hex") };
    expect(await node.receive({ headers, body })).toEqual({ kind: "bad-signature" });
    expect(await node.describeSetup(signal)).toContain("the sweep alone is in use");
  });

  it("looks its identity up when first needed, and keeps it only once it has it", async () => {
    const { linear, tracker, operations } = await setUp();
    expect(operations()).toEqual([]);
    linear.fail({ on: "viewer" });
    await expect(tracker.describeSetup(signal)).rejects.toThrow("503");
    await tracker.describeSetup(signal);
    await tracker.describeSetup(signal);
    expect(operations()).toEqual(["viewer", "viewer"]);
  });

  it.each([
    [{ apiKey: "wrong-secret" }, "linear.apiKey"],
    [{ apiKey: undefined, oauth: { clientId: "id", clientSecret: "wrong-secret" } }, "linear.oauth.clientId"],
  ])("fails for good on %j, naming the setting and not its value", async (config, setting) => {
    const error = await failureOf((await setUp()).newNode(config).describeSetup(signal));
    expect(error).toBeInstanceOf(PermanentError);
    expect(inspect(error)).toContain(setting);
    expect(inspect(error, { depth: null })).not.toContain("wrong-secret");
  });

  it("refuses to start without credentials, or where they would travel in the clear", async () => {
    const { newNode } = await setUp();
    expect(() => newNode({ apiKey: undefined })).toThrow(SetupError);
    expect(() => newNode({ apiUrl: "http://linear.invalid/graphql" })).toThrow(/linear.apiUrl must be/);
  });

  it("fetches one token for all nodes, over several expiries in a row", async () => {
    const { linear, ask, tokensFetched } = await setUpApi({ auth: "oauth" });
    for (const round of [1, 2, 3, 4]) {
      await Promise.all([ask(), ask(), ask()]);
      expect(tokensFetched()).toBe(round);
      linear.expireToken();
    }
  });

  it("drops a token before it expires, and so renews it without being refused", async () => {
    const { linear, shared, operations } = await setUpApi({ auth: "oauth", tokenLifetimeS: 1 });
    const set = vi.spyOn(shared, "set");
    const api = createApi({ config: linear.config, shared, log });
    await api(readViewer, {}, signal);
    const [key, , ttlMs] = set.mock.calls[0]!;
    expect(ttlMs).toBeLessThan(1000);

    await vi.waitUntil(async () => (await shared.get(key)) === null, { timeout: 10_000 });
    const before = operations().length;
    await api(readViewer, {}, signal);
    expect(operations().slice(before, before + 2)).toEqual(["token", "viewer"]);
  });

  it("renews only once for a request", async () => {
    const { linear, ask, operations } = await setUpApi({ auth: "oauth" });
    linear.fail({ on: "viewer", as: "unauthenticated", times: 5 });
    await expect(ask()).rejects.toThrow(PermanentError);
    expect(operations()).toEqual(["token", "viewer", "token", "viewer"]);
  });

  it.each(["outage", "dropped"] as const)("recovers when the reply with a token is lost (%s)", async (as) => {
    const { linear, ask } = await setUpApi({ auth: "oauth" });
    linear.fail({ on: "token", as, when: "after" });
    await expect(ask()).rejects.toMatchObject({ name: "OutageError" });
    expect((await ask()).viewer.app).toBe(true);
  });
});

describe("failures", () => {
  it.each([
    ["outage", "OutageError"],
    ["dropped", "OutageError"],
    ["internal", "OutageError"],
    ["forbidden", "PermanentError"],
  ] as const)("throws %s as %s, without the key or the variables", async (as, name) => {
    const { linear, newApi } = await setUpApi();
    linear.fail({ as });
    const error = await failureOf(
      newApi()(createComment, { id: "1", issueId: "1", body: "private words" }, signal),
    );
    expect(error).toMatchObject({ name, message: expect.stringContaining("CreateComment") });
    expect(inspect(error, { depth: null, showHidden: true })).not.toMatch(/private words|lin_api_/);
  });

  it("does not repeat a variable that Linear quotes back", async () => {
    const { newApi } = await setUpApi();
    const error = await failureOf(
      newApi()(createComment, { id: "1", issueId: "1", body: ["private"] }, signal),
    );
    expect(error).toBeInstanceOf(PermanentError);
    expect(String(error)).toMatch(/"\$body" got invalid value$/);
  });

  it("does not repeat a key that cannot go in a header", async () => {
    const error = await failureOf((await setUp()).newNode({ apiKey: "first\nsecond" }).describeSetup(signal));
    expect(String(error)).toContain("[credential]");
    expect(String(error)).not.toMatch(/first|second/);
  });

  it.each(["token", "viewer"])("gives up on %s when no answer comes", async (on) => {
    const { linear, newApi, ask } = await setUpApi({ auth: "oauth" });
    if (on === "viewer") await ask();
    linear.fail({ on, as: "silence" });
    await expect(newApi(50)(readViewer, {}, signal)).rejects.toThrow("no answer in 50ms");
  });

  it("stops when the caller does", async () => {
    const { linear, newApi, operations } = await setUpApi();
    linear.fail({ as: "silence" });
    const caller = new AbortController();
    const failure = failureOf(newApi()(readViewer, {}, caller.signal));
    await vi.waitUntil(() => operations().length === 1, { interval: 5 });
    caller.abort(new Error("Shutting down"));
    expect(await failure).toBe(caller.signal.reason);
  });

  it.each([400, 429] as const)("holds every node back after a rate limit in HTTP %d", async (status) => {
    const { linear, ask, operations } = await setUpApi();
    linear.fail({ as: { resetInMs: 600_000, status } });
    for (const error of [await failureOf(ask()), await failureOf(ask())]) {
      expect(error).toBeInstanceOf(RateLimitError);
      expect(error).toMatchObject({ retryAfterMs: expect.closeTo(600_000, -5) });
    }
    expect(operations()).toEqual(["viewer"]);
  });

  it("carries on once the limit has reset", async () => {
    const { linear, ask, operations } = await setUpApi();
    linear.fail({ as: { resetInMs: 1 } });
    await expect(ask()).rejects.toThrow(RateLimitError);
    await vi.waitFor(ask, { timeout: 10_000 });
    expect(operations()).toEqual(["viewer", "viewer"]);
  });
});
