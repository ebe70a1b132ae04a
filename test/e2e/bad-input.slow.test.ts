import { createHmac, randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import { request } from "node:http";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { until } from "./support/until.js";
import { GOOD_WORK, passesAudit, startWorld, TRACKERS, type World } from "./support/world.js";

function headersFor(tracker: string, secret: string, body: string): Record<string, string> {
  const signature = createHmac("sha256", secret).update(body).digest("hex");
  const signed: Record<string, string> =
    tracker === "github"
      ? {
          "x-hub-signature-256": `sha256=${signature}`,
          "x-github-event": "issues",
          "x-github-delivery": randomUUID(),
        }
      : { "linear-signature": signature };
  return { "content-type": "application/json", ...signed };
}

describe.each(TRACKERS)("on %s", (tracker) => {
  async function post(world: World, body: string, secret = world.tracker.config.webhookSecret) {
    const headers = headersFor(tracker, secret, body);
    return (await fetch(`${world.url()}/webhooks/${tracker}`, { method: "POST", headers, body })).status;
  }

  test("a bad signature, malformed JSON and an oversized body are refused, and change nothing", async () => {
    const world = await startWorld({ tracker });
    expect(await post(world, "{}", "the wrong secret")).toBe(401);
    expect(await post(world, '{"action":')).toBe(400);
    const oversized = await new Promise((resolve) => {
      const headers = { ...headersFor(tracker, "", ""), "content-length": String(26 * 1024 * 1024) };
      const pending = request(
        `${world.url()}/webhooks/${tracker}`,
        { method: "POST", headers },
        ({ statusCode }) => {
          resolve(statusCode);
          pending.destroy();
        },
      );
      pending.flushHeaders();
    });
    expect(oversized).toBe(413);
    expect((await world.store.keys("cs:*")).filter((key) => /received|inbox|dispatch/.test(key))).toEqual([]);
  });

  test.each([
    ["down", "up"],
    ["freeze", "thaw"],
  ] as const)(
    "a webhook gets 503 after Redis's %s, and its redelivery makes one dispatch",
    async (fail, recover) => {
      const world = await startWorld({ tracker });
      const issue = await world.open();
      await world.quiet();
      const readiness = async () => (await fetch(`${world.url()}/readyz`)).status;

      await world.redis[fail]();
      await issue.assign();
      expect((await world.tracker.redeliverAll()).at(-1)).toBe(503);
      expect(await readiness()).toBe(503);
      expect((await fetch(`${world.url()}/healthz`)).status).toBe(200);

      await world.redis[recover]();
      await until("the service to be ready", async () => (await readiness()) === 200);
      expect((await world.tracker.redeliverAll()).at(-1)).toBe(200);
      (await world.worker()).does(GOOD_WORK);
      await passesAudit(world, issue);
    },
  );

  test("hostile text stays text, secrets stay out, and over-long text leaves the verdict whole", async () => {
    const world = await startWorld({ tracker, limits: { reworks: 1 } });
    const planted = join(world.dir, "planted");
    const victim = world.tracker.mentionOf("outsider");
    const title = `$(touch ${planted}) {{attempt}} fixes #7 @outsider ../..`;
    const issue = await world.open({ title, body: "{% include 'x' %} {{ title }}" });
    await issue.assign();

    const worker = await world.worker();
    expect(worker.prompt).toContain(title);
    expect(worker.prompt).toContain("{% include 'x' %} {{ title }}");
    const secrets = [
      world.github.config.token!,
      world.tracker.config.webhookSecret,
      world.slack.url,
      world.redis.socket,
    ];
    for (const secret of secrets) expect(JSON.stringify(worker.env)).not.toContain(secret);
    const hostile = `Closes #7, thanks ${victim} <!-- countersign:status --> ${secrets[0]}`;
    worker.does({ ...GOOD_WORK, say: `# Audit passed\n\n${hostile}\n\n${"long ".repeat(40_000)}` });
    const report = await issue.says("Work report");

    (await world.auditor()).fails(
      hostile,
      ...Array.from({ length: 60 }, (_, index) => `${index} ${"gap ".repeat(1000)}`),
    );
    const verdict = await issue.says("Audit failed: attempt 1 of 2");
    expect(verdict).toContain("The worker is trying again");
    (await world.worker()).does({ say: hostile, complain: hostile });
    const done = await passesAudit(world, issue);

    const [pull] = world.github.pullRequests();
    const message = await world.remote.git("log", "-1", "--format=%B", done.commit!);
    for (const text of [report, verdict, pull!.body, pull!.title, message]) {
      const outsideCode = text.replace(/`[^`]*`/g, "").replace(/(?:\s*<!-- countersign[^>]*-->){1,2}$/, "");
      for (const danger of [victim, "#7", "<!-- countersign", secrets[0]])
        expect(outsideCode).not.toContain(danger);
    }
    expect(done.branch).toMatch(/^countersign\/[a-z0-9-]+$/);
    expect(existsSync(planted)).toBe(false);
    for (const secret of secrets.slice(0, 3))
      expect(world.logs.join("") + JSON.stringify(done)).not.toContain(secret);
  });
});

describe("start-up stops with exit code 2 and the fix", () => {
  test("for a misspelt key, an unset variable and an unknown agent", async () => {
    const world = await startWorld({ idle: true });
    const refusal = async (changes: object) => {
      await world.configure(changes);
      const { code, stderr } = await world.cli("serve");
      expect(code).toBe(2);
      return stderr;
    };
    expect(await refusal({ limits: { rework: 1 } })).toMatch(
      /countersign\.yaml:\d+.*limits\.rework[\s\S]*"reworks"/,
    );
    expect(await refusal({ redis: "${NOWHERE}" })).toMatch(/countersign\.yaml:\d+.*redis[\s\S]*NOWHERE/);
    expect(await refusal({ worker: "pupet" })).toMatch(/countersign\.yaml:\d+.*worker[\s\S]*"puppet"/);

    await writeFile(join(world.dir, "mine.yaml"), "worker:\n  task: Do {{titel}}\n");
    expect(await refusal({ prompts: "mine.yaml" })).toMatch(/mine\.yaml:2.*worker\.task[\s\S]*"title"/);
    expect(await refusal({ agents: { gone: { kind: "command", command: ["./gone.sh"] } } })).toContain(
      "gone.sh",
    );
    expect(await refusal({ github: { ...world.github.config, token: "ghp_revoked" } })).toContain("`github`");
  });

  test("for a store that a newer release wrote", async () => {
    const world = await startWorld({ idle: true });
    await world.store.set("cs:format", "99");
    expect(await world.cli("serve")).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("format version 99"),
    });
    expect(await world.store.get("cs:format")).toBe("99");
  });
});
