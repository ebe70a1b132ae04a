import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";
import { pino } from "pino";
import { afterAll, beforeAll, onTestFinished } from "vitest";
import { z } from "zod";
import type { RepoConfig } from "../../../src/config/schema/settings.js";
import type { Issue } from "../../../src/dispatch/model/issue.js";
import type { TrackerWrite } from "../../../src/dispatch/model/tracker-write.js";
import type { LinearConfig } from "../../../src/platforms/linear/config.js";
import { createLinear } from "../../../src/platforms/linear/connect.js";
import type { Ignored, PullEvent, TrackerEvent, WebhookResult } from "../../../src/platforms/tracker.js";
import type { SharedState } from "../../../src/store/shared-state.js";
import { type LinearIssue, type LinearOptions, startLinear } from "../../stand-ins/linear/index.js";
import { startSharedState } from "../../support/shared-state.js";

export const signal = new AbortController().signal;
export const log = pino({ enabled: false });

type Routes = Record<string, Partial<RepoConfig["linear"]>>;

/** Starts one Redis for the file, and returns what gives each test a workspace and a tracker of its own. */
export function useLinear() {
  let redis: Awaited<ReturnType<typeof startSharedState>>;
  beforeAll(async () => {
    redis = await startSharedState();
  });
  afterAll(() => redis.stop());
  return (options: LinearOptions & { routes?: Routes } = {}) => setUp(isolated(redis.shared), options);
}

export function refOf({ id, identifier, url }: LinearIssue): Issue {
  return { tracker: "linear", id, identifier, url, title: "" };
}

async function setUp(shared: SharedState, options: LinearOptions & { routes?: Routes }) {
  const linear = await startLinear(options);
  const repos = reposOf(options.routes ?? {});
  const newNode = (config: Partial<LinearConfig> = {}) =>
    createLinear({ config: { ...linear.config, ...config }, currentConfig: () => ({ repos }), shared, log });
  const tracker = newNode();

  const receipts: WebhookResult[] = [];
  const server = createServer((request, response) => {
    void buffer(request).then(async (body) => {
      receipts.push(await tracker.receive({ headers: request.headers, body }));
      response.end();
    });
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  linear.deliverTo(`http://127.0.0.1:${z.object({ port: z.number() }).parse(server.address()).port}`);
  onTestFinished(async () => {
    await linear.stop();
    server.close().closeAllConnections();
  });

  /** The payloads since the last call, as they would come back out of the inbox. */
  async function payloads(): Promise<{ key: string; payload: unknown }[]> {
    await linear.settled();
    return receipts.splice(0).flatMap((receipt) => {
      if (receipt.kind === "of-no-interest") return [];
      if (receipt.kind !== "payload") throw new Error(`A webhook was refused: ${JSON.stringify(receipt)}`);
      return [JSON.parse(JSON.stringify(receipt))];
    });
  }

  async function meanings() {
    const all: (TrackerEvent | PullEvent | Ignored)[] = [];
    for (const { payload } of await payloads()) all.push(await tracker.interpret(payload, signal));
    return all;
  }

  return {
    linear,
    shared,
    tracker,
    newNode,
    payloads,
    meanings,
    write: (issue: LinearIssue, id: string, write: TrackerWrite) =>
      tracker.write(refOf(issue), id, write, signal),
    read: (issue: LinearIssue) => tracker.read(refOf(issue), null, signal),
    operations: () => linear.requests().map((request) => request.operation),
  };
}

function reposOf(routes: Routes): Record<string, RepoConfig> {
  const rest = {
    env: {},
    setupEnv: {},
    mounts: [],
    protect: [],
    tiers: {},
    approval: "wait" as const,
    checks: {},
  };
  return Object.fromEntries(
    Object.entries(routes).map(([name, route]) => [
      name,
      { ...rest, linear: { teams: [], projects: [], labels: [], ...route } },
    ]),
  );
}

function isolated(shared: SharedState): SharedState {
  const prefix = randomUUID();
  return {
    get: (key) => shared.get(prefix + key),
    set: (key, value, ttlMs) => shared.set(prefix + key, value, ttlMs),
    time: () => shared.time(),
    takeSlot: (name, windows) => shared.takeSlot(prefix + name, windows),
    exclusively: (name, until, action) => shared.exclusively(prefix + name, until, action),
  };
}
