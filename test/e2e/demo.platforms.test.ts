import { chmod, mkdtemp, readdir, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { execa } from "execa";
import { expect, onTestFinished, test } from "vitest";
import { GiteaUser } from "../support/gitea-user.js";
import { until } from "./support/until.js";

const DEMO = ["--import", "tsx", "demo/main.ts", "--gitea"];
const cwd = join(import.meta.dirname, "../..");

test("a newcomer signs in to the demo's Gitea, gets a pull request, and leaves nothing behind", async () => {
  const temporary = await mkdtemp(join(tmpdir(), "cs-"));
  // Under root, Gitea runs as `nobody`, and must get through this folder.
  await chmod(temporary, 0o755);
  const env = { TMPDIR: temporary, TSX_DISABLE_CACHE: "1" };
  const demo = execa(process.execPath, DEMO, { cwd, env, reject: false });
  onTestFinished(async () => {
    demo.kill();
    await demo;
    await rm(temporary, { recursive: true });
  });
  let said = "";
  demo.stdout.on("data", (chunk) => (said += chunk));
  await until("the invitation", () => said.includes("Ctrl-C") || demo.exitCode !== null);
  expect(said).toContain("a script, not a model");
  const [, url = "", login = "", password = ""] =
    /(http:\S+)\/user\/login\S*\s+Username: (\S+)\s+Password: (\S+)/.exec(said) ?? [];
  const newcomer = await GiteaUser.withNewToken(url, { id: 0, login, password }, ["all"]);
  const read = <Item>(path: string) => newcomer.api<Item[]>("GET", `/repos/acme/shop${path}`);
  const comment = (number: number, heading: string) =>
    until(heading, async () =>
      (await read<{ body: string }>(`/issues/${number}/comments`)).find(({ body }) =>
        body.startsWith(heading),
      ),
    );
  expect(await read("/issues")).toHaveLength(4);

  const assignees = ["acme-bot"];
  await newcomer.api("POST", "/repos/acme/shop/issues", { title: "Add gift wrap", assignees });
  expect((await comment(5, "## Stuck")).body).toContain("script, not a model");

  await newcomer.api("PATCH", "/repos/acme/shop/issues/1", { assignees });
  await comment(1, "## Countersign: done");
  expect(await read("/pulls")).toMatchObject([{ number: 6, title: "An empty cart crashes" }]);

  await newcomer.api("POST", "/repos/acme/shop/issues/1/comments", { body: "@acme-bot why?" });
  expect((await comment(1, "## Answer")).body).toContain("script, not a model");

  demo.kill("SIGINT");
  expect((await demo).exitCode).toBe(0);
  expect(await readdir(temporary)).toEqual([]);
  await expect(fetch(url)).rejects.toThrow("fetch failed");
}, 240_000);
