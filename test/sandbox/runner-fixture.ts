import {
  chmodSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  realpathSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { execaSync } from "execa";
import { onTestFinished } from "vitest";
import type { UntrustedProcess } from "../../src/sandbox/process.js";
import { createRunner, type RunnerOptions } from "../../src/sandbox/run-untrusted.js";
import type { Sandbox } from "../../src/sandbox/sandbox.js";

export type MakeSandbox = (hidden: string[]) => Sandbox | Promise<Sandbox>;

export function scratch(parent = tmpdir()) {
  const root = realpathSync(mkdtempSync(join(parent, "cs-test-")));
  onTestFinished(() => rmSync(root, { recursive: true, force: true }));
  chmodSync(root, 0o755);
  return root;
}

export function put(path: string, text: string, mode = 0o644) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, text, { mode });
  return path;
}

/** A service's files as they lie on disk, and a runner for one checkout among them. */
export async function installation(make: MakeSandbox, root = scratch(), options: RunnerOptions = {}) {
  const dataDir = join(root, "data");
  const config = put(join(root, "countersign.yaml"), "config-secret", 0o600);
  const dotenv = put(join(root, ".env"), "dotenv-secret", 0o600);
  const cwd = join(dataDir, "checkouts/one");
  const home = join(dataDir, "homes/one");
  for (const path of [cwd, home]) mkdirSync(path, { recursive: true });
  const hidden = [config, dotenv, dataDir];
  const sandbox = await make(hidden);
  const runner = createRunner(sandbox, options);
  const base = { cwd, home, env: {}, writable: [cwd], readable: [], deadlineMs: 30_000 };

  function run(
    argv: UntrustedProcess["argv"],
    more: Partial<UntrustedProcess> = {},
    signal = new AbortController().signal,
  ) {
    return runner({ ...base, argv, ...more }, signal);
  }
  function sh(script: string, more?: Partial<UntrustedProcess>, signal?: AbortSignal) {
    return run(["sh", "-c", script], more, signal);
  }
  function node(script: string, more?: Partial<UntrustedProcess>, signal?: AbortSignal) {
    return run([process.execPath, "-e", script], more, signal);
  }
  return { root, dataDir, config, dotenv, hidden, cwd, home, base, sandbox, run, sh, node };
}

/** The command lines that hold `text`, as the machine sees them. Zombies have none. */
export function commandLinesWith(text: string) {
  const lines =
    process.platform === "linux"
      ? execaSync("sh", ["-c", "grep -ahs '' /proc/[0-9]*/cmdline; true"]).stdout
      : execaSync("ps", ["-axww", "-o", "command"]).stdout;
  return lines.split("\n").filter((line) => line.includes(text));
}

export function read(path: string) {
  return readFileSync(path, "utf8");
}
