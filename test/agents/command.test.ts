import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import type { AgentConfig } from "../../src/config/schema/settings.js";
import type { AgentEvent } from "../../src/dispatch/model/agent-run.js";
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

test("an event's text is cut only when it is over the limit", async () => {
  const { run } = await workplace();
  const longest = 1024 * 1024;
  const texts: string[] = [];
  const onEvent = (event: AgentEvent) => {
    if (event.type === "text") texts.push(event.text);
  };
  const script = `for n in ${longest} ${longest + 1}; do head -c $n /dev/zero | tr '\\0' x; echo; done >&2`;
  await run(shell(script), { onEvent });
  expect(texts.map((text) => [text.length, text.at(-1)])).toEqual([
    [longest, "x"],
    [longest, "…"],
  ]);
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

test("it gets its arguments and the model of the run", async () => {
  const { run } = await workplace();
  const agent = { ...shell('echo "$0 $COUNTERSIGN_MODEL"'), args: ["--fast"], model: "small" };
  expect(await run(agent)).toMatchObject({ message: "--fast small\n" });
  expect(await run(agent, { model: "large" })).toMatchObject({ message: "--fast large\n" });
});

test("stderr is progress, apart from well-formed notices", async () => {
  const { run } = await workplace();
  const malformed = 'countersign: {"usage":{"inputTokens":-1,"outputTokens":2}}';
  const LINES = [
    "reading",
    'countersign: {"usage":{"inputTokens":10,"outputTokens":2}}',
    malformed,
    'countersign: {"usage":{"inputTokens":30,"outputTokens":5,"cachedTokens":7,"usd":0.5}}',
    'countersign: {"failure":"outage"}',
  ].join("\n");
  const events: AgentEvent[] = [];

  const result = await run(shell('printf %s "$LINES" >&2', { LINES }), {
    onEvent: (event) => events.push(event),
  });

  const usage = { inputTokens: 30, cachedTokens: 7, outputTokens: 5, usd: 0.5 };
  expect(result).toEqual({ ok: true, message: "", usage });
  expect(events).toEqual([
    { type: "text", text: "reading" },
    { type: "usage", usage: { inputTokens: 10, cachedTokens: 0, outputTokens: 2, usd: null } },
    { type: "text", text: malformed },
    { type: "usage", usage },
  ]);
});

test("a failure notice classifies a non-zero exit", async () => {
  const { run } = await workplace();
  const resetAt = Date.now() + 3_600_000;
  const NOTICE = JSON.stringify({ failure: "quota", resetAt: new Date(resetAt) });
  const result = await run(shell('echo "countersign: $NOTICE" >&2; exit 1', { NOTICE }));
  expect(result).toMatchObject({ failure: { kind: "quota", resetAt } });
});

test("a request's deadline replaces the run limit", async () => {
  const { run } = await workplace();
  const result = await run(shell("exec sleep 60"), { deadlineMs: 40 });
  expect(result).toMatchObject({ failure: { kind: "timeout", summary: "timed out after 40ms" } });
});
