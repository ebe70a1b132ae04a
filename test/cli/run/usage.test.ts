import { mkdir, mkdtemp, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Readable } from "node:stream";
import { expect, onTestFinished, test } from "vitest";
import { runCli } from "../../../src/cli/program.js";
import { removeTree } from "../../../src/sandbox/filesystem/scratch.js";
import { plainGit } from "../../stand-ins/git-remote.js";

test("wrong usage names its cause, and starts nothing", async () => {
  const home = await mkdtemp(join(tmpdir(), "cs-usage-"));
  onTestFinished(() => removeTree(home));
  const cwd = join(home, "shop");
  await mkdir(cwd);
  async function refusal(...args: string[]) {
    let said = "";
    const output = { write: (text: string) => (said += text) };
    const stdin = Object.assign(Readable.from(["n\n"]), { isTTY: true });
    const environment = { PATH: home, HOME: home };
    expect(await runCli(args, { cwd, environment, stdin, stdout: output, stderr: output })).toBe(2);
    return said;
  }

  expect(await refusal("run", "Do it")).toContain("inside a git repository");
  await plainGit(cwd, "init", "--quiet");
  expect(await refusal("run", "Do it")).toContain("no commit yet");
  await plainGit(cwd, "commit", "--quiet", "--allow-empty", "--message", "Start");
  expect(await refusal("run")).toContain("Say what to do");
  expect(await refusal("run", "--file", "none.md")).toContain("missing or empty");
  expect(await refusal("run", "x".repeat(65_537))).toContain("longer than");
  expect(await refusal("run", "Do it")).toContain("No coding agent is on PATH");
  expect(await refusal("run", "Do it", "--agent", "nobody")).toContain("--agent takes one of");
  await writeFile(join(home, "codex"), "", { mode: 0o755 });
  expect(await refusal("run", "Do it")).toMatch(/Agent: codex[\s\S]*Nothing was started/);
  expect(await refusal("run", "Do it", "--yes", "--workflow", "none")).toContain("--workflow takes one of");
  expect(await refusal("resume")).toContain("has not been used here");
  await plainGit(cwd, "switch", "--quiet", "--detach");
  expect(await refusal("run", "Do it")).toContain("HEAD is detached");
});
