import { mkdir, mkdtemp, readFile, symlink, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Readable } from "node:stream";
import { onTestFinished } from "vitest";
import { stringify } from "yaml";
import { runCli } from "../../../src/cli/program.js";
import { removeTree } from "../../../src/sandbox/filesystem/scratch.js";
import { type Files, plainGit, writeFiles } from "../../stand-ins/git-remote.js";
import { APPROVE_ALL } from "./audited-branch.js";
import { EMPTY, testsOf } from "./shop.js";

/** Logs its prompt unless it is sandboxed, costs 25 cents, writes an exam for the empty cart, and passes everything. */
function agentScript(log: string) {
  return `#!${process.execPath}
    const fs = require("node:fs");
    const role = process.env.COUNTERSIGN_ROLE;
    if (fs.existsSync(${JSON.stringify(log)})) fs.appendFileSync(${JSON.stringify(log)}, JSON.stringify({ role, prompt: fs.readFileSync(0, "utf8") }) + "\\n");
    console.error('countersign: {"usage":{"inputTokens":100,"outputTokens":10,"usd":0.25}}');
    if (role === "examiner") fs.writeFileSync("test/empty.test.mjs", ${JSON.stringify(testsOf(["totals nothing", EMPTY[1], 0]))});
    else { ${APPROVE_ALL.replace("justified: true", 'justified: true, note: "It is meant."')} }`;
}

/** A user's repository with one commit, and an agent outside it. */
export async function startRepo(first: Files, always = ["--no-sandbox"]) {
  const home = await mkdtemp(join(tmpdir(), "cs-replay-"));
  onTestFinished(() => removeTree(home));
  const [dir, bin, agent, log] = ["shop", "bin", "agent.cjs", "runs"].map((name) => join(home, name));
  await Promise.all([
    mkdir(dir),
    mkdir(bin),
    writeFile(log, ""),
    writeFile(agent, agentScript(log), { mode: 0o755 }),
  ]);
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
    const code = await runCli(["replay", ...always, ...args], {
      cwd,
      environment: { PATH: bin, HOME: home },
      stdin: Object.assign(Readable.from([`${answer}\n`]), { isTTY: answer !== "" }),
      stdout: { write: (text) => (output.stdout += text) },
      stderr: { write: (text) => onProgress((output.stderr += text)) },
    });
    return {
      code,
      ...output,
      report: args.includes("--json") && code === 0 ? JSON.parse(output.stdout) : null,
    };
  }
  async function configure(config: object) {
    await writeFile(join(home, "config.yaml"), stringify(config));
    return ["--config", join(home, "config.yaml")];
  }
  const runs = async () =>
    (await readFile(log, "utf8"))
      .split("\n")
      .filter(Boolean)
      .map((line) => JSON.parse(line));
  return { home, agent, git, commit, replay, configure, runs };
}
