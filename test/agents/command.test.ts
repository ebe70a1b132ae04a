import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import type { AgentConfig } from "../../src/config/config.js";
import { workplace } from "./workplace.js";

function shell(script: string, env = {}): AgentConfig {
  return { kind: "command", command: ["/bin/sh", "-c", script], args: [], env, mounts: [] };
}

test("it starts in the checkout with the prompt on stdin, and stdout is its message", async () => {
  const { checkout, run } = await workplace();
  const agent = shell('echo progress >&2; pwd; echo "$COUNTERSIGN_ROLE $KEY"; cat', { KEY: "value" });
  expect(await run(agent, { env: { COUNTERSIGN_ROLE: "worker" } })).toEqual({
    ok: true,
    message: `${checkout}\nworker value\nBe careful.\n\nAdd tax.`,
  });
});

test("it may ignore a long prompt, print nothing and outlast the silence limit", async () => {
  const { run } = await workplace();
  const options = { prompt: "x".repeat(1_000_000), limits: { run: 50_000, silence: 1 } };
  expect(await run(shell("sleep 0.1"), options)).toEqual({ ok: true, message: "" });
});

test("a non-zero exit is a crash, whatever it printed", async () => {
  const { run } = await workplace();
  expect(await run(shell("echo all done; exit 3"))).toEqual({
    ok: false,
    failure: { kind: "crash", summary: "exited with code 3", output: "all done\n" },
  });
});

test("the run limit is a timeout", async () => {
  const { run } = await workplace();
  const result = await run(shell("exec sleep 60"), { limits: { run: 50, silence: 50_000 } });
  expect(result).toMatchObject({ failure: { kind: "timeout", summary: "timed out after 50ms" } });
});

test("oversized stdout shortens a worker's report and fails an auditor", async () => {
  const { run } = await workplace();
  const flood = shell("yes report | head -c 3000000");
  const report = await run(flood);
  expect(report.ok && report.message.slice(-20)).toContain("cut short here");
  expect(await run(flood, { role: "auditor" })).toMatchObject({ ok: false, failure: { kind: "crash" } });
});

test("an abort throws its reason", async () => {
  const { checkout, run } = await workplace();
  const stop = new AbortController();
  const running = run(shell(": > started; exec sleep 60"), { signal: stop.signal });
  await expect.poll(() => existsSync(join(checkout, "started")), { timeout: 30_000 }).toBe(true);
  stop.abort(new Error("Unassigned"));
  await expect(running).rejects.toThrow("Unassigned");
});

test("it may read its script and mounts, but not the folder around its script", async () => {
  const { root, home, run, started } = await workplace({ "agent.sh": "echo ok", ".env": "SECRET=1" });
  const script = join(root, "agent.sh");
  await run({
    kind: "command",
    command: ["/bin/sh", script, root],
    args: [],
    env: {},
    mounts: [join(home, "tools")],
  });
  expect(started[0]?.readable).toEqual(expect.arrayContaining(["/bin/sh", script, join(home, "tools")]));
  expect(started[0]?.readable).not.toContain(root);
});

test("only a worker's checkout is writable", async () => {
  const { checkout, run, started } = await workplace();
  await run(shell(":"), { role: "worker" });
  await run(shell(":"), { role: "auditor" });
  expect(started.map(({ writable }) => writable)).toEqual([[checkout], []]);
  expect(started[1]?.readable).toContain(checkout);
});
