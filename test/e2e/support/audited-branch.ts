import { mkdtemp, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { stringify } from "yaml";
import { runCli } from "../../../src/cli/program.js";
import { removeTree } from "../../../src/sandbox/filesystem/scratch.js";
import { type Files, plainGit, writeFiles } from "../../stand-ins/git-remote.js";
import { SHOP, SHOP_CHECKS } from "./shop.js";

export const APPROVE_ALL = `
  const findings = process.env.COUNTERSIGN_FINDINGS.split(",").filter(Boolean).map((id) => ({ id, justified: true }));
  const criteria = [{ criterion: "It works", status: "met", evidence: ["greeting.txt"] }];
  console.log(JSON.stringify({ auditId: process.env.COUNTERSIGN_AUDIT_ID, pass: true, criteria, findings, gaps: [] }));`;

/** A user's repository with a branch `work`, an auditor that approves everything, and no Redis or tracker. */
export async function repoWith(
  base: Files,
  change: Files,
  checks: object = SHOP_CHECKS,
  limits: object = {},
) {
  const dir = await mkdtemp(join(tmpdir(), "cs-audit-"));
  onTestFinished(() => removeTree(dir));
  await plainGit(dir, "init", "--quiet", "--initial-branch=main");
  const first = Object.fromEntries(Object.entries({ ...SHOP, ...base }).filter(([, text]) => text !== null));
  for (const [index, files] of [first, change].entries()) {
    if (index === 1) await plainGit(dir, "switch", "--quiet", "--create", "work");
    await writeFiles(dir, files);
    await plainGit(dir, "add", "--all");
    await plainGit(dir, "commit", "--quiet", "--message", "A change");
  }
  const config = {
    github: { token: "${NOT_SET_IN_CI}" },
    repos: { "acme/shop": { checks } },
    agents: { lenient: { kind: "command", command: [process.execPath, "-e", APPROVE_ALL] } },
    sandbox: "off",
    limits: { evidence: "0s", ...limits },
  };
  await writeFile(join(dir, "countersign.yaml"), stringify(config));
  await writeFile(join(dir, "task.md"), "# An empty cart crashes\n\nIt should total zero.\n");

  async function cli(...args: string[]) {
    const output = { stdout: "", stderr: "" };
    const stream = (name: keyof typeof output) => ({ write: (text: string) => (output[name] += text) });
    const terminal = {
      cwd: dir,
      environment: { PATH: process.env.PATH },
      stdout: stream("stdout"),
      stderr: stream("stderr"),
    };
    return { code: await runCli(["audit", ...args], terminal), ...output };
  }
  return { dir, cli };
}

export async function audit(...repo: Parameters<typeof repoWith>) {
  const { code, stdout, stderr } = await (await repoWith(...repo)).cli("work", "--task", "task.md", "--json");
  expect(stdout, stderr).not.toBe("");
  const report = JSON.parse(stdout);
  expect(code).toBe(report.outcome === "passed" ? 0 : 1);
  return { ...report, kinds: report.findings.map(({ kind }) => kind) };
}
