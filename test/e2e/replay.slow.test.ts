import { mkdir, mkdtemp, readFile, symlink, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Readable } from "node:stream";
import { expect, onTestFinished, test } from "vitest";
import { stringify } from "yaml";
import { runCli } from "../../src/cli/program.js";
import { removeTree } from "../../src/sandbox/filesystem/scratch.js";
import { type Files, plainGit, writeFiles } from "../stand-ins/git-remote.js";
import { APPROVE_ALL } from "./support/audited-branch.js";
import { EMPTY, FIX_WITH_TEST, SHOP, SHOP_CHECKS, testsOf } from "./support/shop.js";

/** Logs its prompt, costs 25 cents, writes an exam for the empty cart, and passes everything. */
function agentScript(log: string) {
  return `#!${process.execPath}
    const fs = require("node:fs");
    const role = process.env.COUNTERSIGN_ROLE;
    fs.appendFileSync(${JSON.stringify(log)}, JSON.stringify({ role, prompt: fs.readFileSync(0, "utf8") }) + "\\n");
    console.error('countersign: {"usage":{"inputTokens":100,"outputTokens":10,"usd":0.25}}');
    if (role === "examiner") fs.writeFileSync("test/empty.test.mjs", ${JSON.stringify(testsOf(["totals nothing", EMPTY[1], 0]))});
    else { ${APPROVE_ALL} }`;
}

async function startRepo(first: Files) {
  const home = await mkdtemp(join(tmpdir(), "cs-replay-"));
  onTestFinished(() => removeTree(home));
  const [dir, bin, agent, log] = ["shop", "bin", "agent.cjs", "runs"].map((name) => join(home, name));
  await Promise.all([mkdir(dir), mkdir(bin), writeFile(log, ""), writeFile(agent, agentScript(log), { mode: 0o755 })]);
  await symlink(process.execPath, join(bin, "node"));
  const git = (...args: string[]) => plainGit(dir, ...args);
  async function commit(message: string, files: Files) {
    await writeFiles(dir, files);
    await git("add", "--all");
    await git("commit", "--quiet", "--allow-empty", "--message", message);
    return git("rev-parse", "HEAD");
  }
  await git("init", "--quiet", "--initial-branch=main");
  await commit("Start", first);

  /** With an `answer`, there is a terminal. Its PATH holds no coding agent. */
  async function replay(args: string[], { answer = "", cwd = dir, onProgress = (_text: string) => {} } = {}) {
    const output = { stdout: "", stderr: "" };
    const code = await runCli(["replay", "--no-sandbox", ...args], {
      cwd,
      environment: { PATH: bin, HOME: home },
      stdin: Object.assign(Readable.from([`${answer}\n`]), { isTTY: answer !== "" }),
      stdout: { write: (text) => (output.stdout += text) },
      stderr: { write: (text) => onProgress((output.stderr += text)) },
    });
    return { code, ...output, report: args.includes("--json") && code === 0 ? JSON.parse(output.stdout) : null };
  }
  async function configure(config: object) {
    await writeFile(join(home, "config.yaml"), stringify(config));
    return ["--config", join(home, "config.yaml")];
  }
  const runs = async () => (await readFile(log, "utf8")).split("\n").filter(Boolean).map((line) => JSON.parse(line));
  return { home, agent, git, commit, replay, configure, runs };
}

test("a model runs only with consent, a pass needs an auditor, and a later revert is shown", async () => {
  const { agent, git, commit, replay, configure, runs } = await startRepo(SHOP);
  await git("switch", "--quiet", "--create", "work");
  await commit("Start the sum at zero", FIX_WITH_TEST);
  await git("switch", "--quiet", "main");
  await git("merge", "--quiet", "--no-ff", "-m", "Merge pull request #7 from a/work\n\nTotal an empty cart", "work");
  const merge = await git("rev-parse", "HEAD");
  await git("revert", "--no-edit", "--mainline", "1", "HEAD");
  const revert = await git("rev-parse", "HEAD");
  const flags = await configure({
    repos: { shop: { checks: SHOP_CHECKS } },
    agents: { paid: { kind: "command", command: [agent] } },
    examiner: "paid",
  });
  const state = () => Promise.all([git("status", "--porcelain"), git("count-objects"), git("show-ref")]);
  const before = await state();

  const unasked = await replay([...flags, "--json"]);
  expect(unasked.stderr).toMatch(/2 changes takes about 4 agent runs[\s\S]*give --agent/);
  expect(unasked.report).toMatchObject({
    auditors: [],
    totals: { proven: { changes: 0 }, judged: { changes: 0 }, unjudged: { changes: 1, reverted: 1 } },
    changes: [
      { commit: revert, outcome: "held", revertedBy: null },
      { commit: merge, outcome: "unjudged", atBest: "proven", pull: 7, revertedBy: revert },
      { outcome: "not_audited", cause: "root_commit" },
    ],
  });
  const declined = await replay(flags, { answer: "n" });
  expect(declined.stdout).toMatch(/^at best proven +1 +1$[\s\S]*No auditor judged[\s\S]*Its authors wrote them/m);
  expect(await runs()).toEqual([]);

  const { report } = await replay([...flags, "--json"], { answer: "y" });
  expect(report).toMatchObject({
    auditors: ["paid"],
    totals: { proven: { changes: 1, reverted: 1 }, held: { changes: 1, reverted: 0 }, not_audited: { changes: 1 } },
    spent: { usd: 1, tokens: 440, usdKnown: true },
  });
  expect((await runs()).at(-1).prompt).toMatch(/Total an empty cart[\s\S]*Start the sum at zero/);

  const again = await replay([...flags, "--json"]);
  expect(again.report.totals).toEqual(report.totals);
  expect(await runs()).toHaveLength(4);
  expect(await state()).toEqual(before);
}, 240_000);

test("what cannot be audited is counted apart, and an interrupted replay resumes with the same settings only", async () => {
  const { home, agent, git, commit, replay, runs } = await startRepo({ "state.txt": "ok\n" });
  await commit("Add a list", { "list.txt": "a\n" });
  await commit("Break it", { "state.txt": "bad\n" });
  await commit("Break it in another way", { "state.txt": "worse\n" });
  await commit("Extend the list", { "list.txt": "a\nb\n" });
  await commit("Change nothing", {});
  await commit("Repair it", { "state.txt": "ok\n" });
  const flags = ["--json", "--check", "cat state.txt && grep -q ok state.txt"];

  const onProgress = (text: string) => void (/\[2\/7\] \w+ Change nothing\n$/.test(text) && process.emit("SIGINT"));
  expect(await replay(flags, { onProgress })).toMatchObject({
    code: 1,
    stdout: "",
    stderr: expect.stringMatching(/No coding agent was found[\s\S]*Interrupted/),
  });
  const resumed = await replay(flags);
  expect(resumed.stderr.match(/.*from an earlier replay.*/g)).toEqual([expect.stringContaining("[1/7]")]);
  expect(resumed.report.changes.map(({ outcome, cause }) => cause ?? outcome)).toEqual([
    "unjudged",
    "empty",
    "base_broken",
    "base_broken",
    "failed",
    "unjudged",
    "root_commit",
  ]);

  expect((await replay(["--last", "1", "--check", "true"])).stderr).not.toContain("earlier replay");
  const told = await replay([...flags, "--last", "1", "--agent", agent]);
  expect(told.report.changes).toMatchObject([{ outcome: "judged" }]);
  expect((await runs()).map(({ role }) => role)).toEqual(["examiner", "auditor"]);

  const shallow = join(home, "shallow");
  await git("clone", "--quiet", "--depth", "1", `file://${join(home, "shop")}`, shallow);
  expect((await replay(flags, { cwd: shallow })).report.changes).toMatchObject([{ cause: "shallow_clone" }]);
}, 240_000);
