import { join } from "node:path";
import { execa } from "execa";
import { expect, test } from "vitest";
import { httpServer } from "../sandbox/network/servers.js";
import { put } from "../sandbox/runner-fixture.js";
import { GOOD_WORK, passesAudit, startWorld } from "./support/world.js";

const SEALED = { sandbox: "auto" };

test("a refused host is told to the worker, the issue and doctor, until the config allows it", async () => {
  const world = await startWorld({ config: SEALED });
  const issue = await world.open();
  await issue.assign();
  const worker = await world.worker();
  expect(worker.prompt).toContain("a network of your own");
  worker.does({ ...GOOD_WORK, shell: "curl -s http://files.example.invalid/font.ttf" });
  expect(await issue.says("Work report")).toContain("does not let this run reach");
  (await world.auditor()).passes();
  await issue.says("Audit passed");
  const line = 'network: { allow: ["files.example.invalid"] }';
  expect((await issue.reaches("done")).status).toContain(line);

  const doctor = async () => JSON.parse((await world.cli("doctor", "--quick", "--json")).stdout).checks;
  expect(await doctor()).toContainEqual(expect.objectContaining({ fix: expect.stringContaining(line) }));
  await world.configure({ network: { allow: ["*.example.invalid"] } });
  expect(JSON.stringify(await doctor())).not.toContain("files.example.invalid");
});

test("a setup that the network stops on the base says so, and works once the repo allows its host", async () => {
  const { address, url } = await httpServer();
  const repo = { setup: `curl -sf --noproxy '' ${url}` };
  const world = await startWorld({ idle: true, config: SEALED, repo });
  await world.start("all", { reloading: true });
  const issue = await world.open();
  await issue.assign();
  const waiting = await issue.reaches("waiting");
  expect(waiting).toMatchObject({
    reason: "base_broken",
    detail: expect.stringContaining(`allow: ["${address}"]`),
  });

  const allowed = { ...world.settings.repos["acme/api"], network: { allow: [address] } };
  await world.configure({ repos: { "acme/api": allowed } });
  await expect.poll(() => world.logs.join(""), { timeout: 30_000 }).toContain("reloaded the config");
  await issue.comment("/countersign retry");
  (await world.worker()).does(GOOD_WORK);
  await passesAudit(world, issue);
});

test("a config that allows the service's own port still keeps a worker from it", async () => {
  const world = await startWorld({ idle: true, config: SEALED });
  await world.start("all", { reloading: true });
  await world.configure({ network: { allow: [...world.settings.network.allow, new URL(world.url()).host] } });
  await expect.poll(() => world.logs.join(""), { timeout: 30_000 }).toContain("reloaded the config");
  const issue = await world.open();
  await issue.assign();
  (await world.worker()).does({ ...GOOD_WORK, shell: `! curl -s ${world.url()}/healthz` });
  expect((await passesAudit(world, issue)).status).toContain("the service's own, which nothing allows");
});

test("a worker past a limit is stopped and keeps its files, and the issue says which limit", async () => {
  const world = await startWorld({ config: SEALED, limits: { memory: "200MB" } });
  const issue = await world.open();
  await issue.assign();
  const hog = "node -e 'globalThis.kept = Buffer.alloc(3e8, 1); setTimeout(() => {}, 50000)'";
  (await world.worker()).does({ ...GOOD_WORK, shell: hog });
  const again = await world.worker();
  expect(again.prompt).toContain("more than 200MB of memory");
  again.does({});
  await issue.says("Work report");
  (await world.auditor()).passes();
  expect(await issue.says("Audit passed")).toContain("limits.memory");
  await issue.reaches("done");
});

test("a change whose check goes past a limit fails, and is told which", async () => {
  const checks = { test: "test ! -e greedy || head -c 30000000 /dev/urandom > ~/big" };
  const world = await startWorld({ config: SEALED, repo: { checks }, limits: { disk: "20MB", reworks: 0 } });
  const issue = await world.open();
  await issue.assign();
  (await world.worker()).does({ files: { greedy: "" } });
  await issue.says("Work report");
  expect(await issue.says("Stuck")).toContain("its files took more than 20MB (limits.disk)");
  await issue.reaches("stuck");
});

test.runIf(process.getuid?.() === 0)(
  "an agent that fills the disk is stopped, and the store lives on",
  async () => {
    const world = await startWorld({ idle: true, config: SEALED, limits: { freeDiskMb: 100 } });
    const dataDir = join(world.dir, ".countersign");
    put(join(dataDir, "mount-point"), "");
    await execa("mount", ["-t", "tmpfs", "-o", "size=300m", "tmpfs", dataDir]);
    world.closers.add(() => execa("umount", ["--lazy", dataDir]));
    await world.configure({ redis: undefined });
    await world.start();
    const issue = await world.open();
    await issue.assign();
    // The first takes all that is free in one step, which no watching can prevent.
    const fills = [
      "fallocate -l $(( $(df --output=avail ~ | tail -1) * 1024 )) ~/all; sleep 50",
      "yes > ~/all; sleep 50",
    ];
    for (const shell of [...fills, fills[1]]) (await world.worker()).does({ shell });
    expect(await issue.says("Stuck")).toContain("less than 100MB free (limits.freeDiskMb)");
    await issue.reaches("stuck");
    await expect
      .poll(() => JSON.stringify(world.slack.messages()), { timeout: 30_000 })
      .toContain("freeDiskMb");
  },
  120_000,
);

test("a wrapper cannot close the network, and needs that said", async () => {
  const world = await startWorld({ idle: true, config: { sandbox: { wrapper: ["/usr/bin/env"] } } });
  await expect(world.start()).rejects.toThrow(/cannot close the network.*`network: open`/);
  await world.configure({ network: "open" });
  await world.start();
});
