import { randomUUID } from "node:crypto";
import { mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { stringify } from "yaml";
import type { Closers } from "../../src/service/closers.js";
import { startWebhookReceiver } from "../../test/stand-ins/chat/index.js";
import { createRemote, type GitRemote } from "../../test/stand-ins/git-remote.js";
import { type GitHubStandIn, startGitHub } from "../../test/stand-ins/github/index.js";
import { type LinearStandIn, startLinear } from "../../test/stand-ins/linear/index.js";
import { Desk } from "./desk.js";
import { MERGING_REPO, MergingRepo } from "./merges/repo.js";
import { ServiceNode } from "./node.js";
import { NODES, type Story } from "./plan.js";
import { startStore, type Store } from "./redis.js";
import { tapWire } from "./wire.js";

export const LEASE_MS = 8000;
const POLL_MS = 250;
/** A wait is given up once nothing at all has happened on any issue for this long. */
const STANDSTILL_MS = 8 * LEASE_MS;
/** This only ends a run that loops. On a busy machine, a story that is getting on can take many minutes. */
const LONGEST_WAIT_MS = 120 * LEASE_MS;

export interface World {
  remote: GitRemote;
  shop: MergingRepo;
  github: GitHubStandIn;
  linear: LinearStandIn;
  pings: Awaited<ReturnType<typeof startWebhookReceiver>>;
  store: Store;
  desk: Desk;
  nodes: ServiceNode[];
  apiToken: string;
  /** Each sees what any node sends to Redis. */
  taps: Set<(node: ServiceNode, bytes: Buffer) => void>;
  /** By pull request. Each is called as a request to merge arrives, and says whether its reply is lost. */
  mergeTaps: Map<number, () => "lost-reply" | undefined>;
  /** One entry for each outage that is going on. */
  outages: Set<{ of: Story["tracker"] }>;
  /** How often each fault has struck. */
  tally: Map<string, number>;
  count(this: void, fault: string): void;
  /** Since a comment was last written or edited. */
  stillForMs(this: void): number;
  until<Value>(this: void, what: string, probe: () => Value | undefined | false): Promise<Value>;
}

export async function startWorld(dir: string, program: string, closers: Closers): Promise<World> {
  await mkdir(dir);
  const [apiToken, secret] = [randomUUID(), randomUUID()];
  const remote = await createRemote(join(dir, "remote.git"), { "README.md": "A tiny repository.\n" });
  await remote.git("config", "core.logAllRefUpdates", "true");
  const desk = new Desk(join(dir, "desk"));
  const shop = await MergingRepo.create(dir, desk);
  const [store, github, linear, pings] = await Promise.all([
    startStore(dir),
    startGitHub({ repos: { "acme/api": remote.path, [MERGING_REPO]: shop.remote.path } }),
    startLinear({ auth: "apiKey" }),
    startWebhookReceiver(secret),
  ]);
  for (const part of [store, github, linear, pings]) closers.add(() => part.stop());
  const agent = (name: string): object => ({
    kind: "command",
    command: ["sh", join(import.meta.dirname, `agents/${name}.sh`), desk.dir],
  });
  const settings = {
    server: { port: 0, token: apiToken },
    github: { ...github.config, writesPerMinute: 100_000, writesPerHour: 1_000_000 },
    linear: linear.config,
    repos: { "acme/api": { linear: { teams: ["ENG"] } }, [MERGING_REPO]: shop.settings },
    agents: { worker: agent("worker"), auditor: agent("auditor") },
    worker: "worker",
    auditor: "auditor",
    limits: {
      reworks: 1,
      concurrency: 6,
      lease: `${LEASE_MS}ms`,
      sweep: "5s",
      retryDelay: "200ms",
      debounce: "200ms",
    },
    plan: "auto",
    sandbox: "off",
    notify: [{ kind: "webhook", url: pings.url, secret, fold: false }],
  };

  const taps: World["taps"] = new Set();
  const nodes: ServiceNode[] = [];
  for (let index = 0; index < NODES; index += 1) {
    const home = join(dir, `node-${index}`);
    const socket = join(home, "redis");
    await mkdir(join(home, "tmp"), { recursive: true });
    const config = stringify({ ...settings, redis: `unix://${socket}` });
    await writeFile(join(home, "countersign.yaml"), config, { mode: 0o600 });
    const wire = await tapWire(socket, store.socket, (bytes) => taps.forEach((tap) => tap(node, bytes)));
    const node = new ServiceNode(program, home);
    closers.add(() => void wire.close());
    closers.add(() => node.stop("SIGKILL"));
    nodes.push(node);
  }

  const tally = new Map<string, number>();
  const count = (fault: string): void => void tally.set(fault, (tally.get(fault) ?? 0) + 1);
  let lastComment = performance.now();
  for (const tracker of [github, linear]) tracker.onComment(() => (lastComment = performance.now()));
  const stillForMs = (): number => performance.now() - lastComment;

  async function until<Value>(what: string, probe: () => Value | undefined | false): Promise<Value> {
    for (const start = performance.now(); ; await sleep(POLL_MS)) {
      const value = probe();
      if (value) return value;
      const waited = performance.now() - start;
      if (Math.min(waited, stillForMs()) > STANDSTILL_MS || waited > LONGEST_WAIT_MS)
        throw new Error(`waited in vain for ${what}`);
    }
  }

  return {
    remote,
    shop,
    github,
    linear,
    pings,
    store,
    desk,
    nodes,
    apiToken,
    taps,
    mergeTaps: new Map(),
    outages: new Set(),
    tally,
    count,
    stillForMs,
    until,
  };
}
