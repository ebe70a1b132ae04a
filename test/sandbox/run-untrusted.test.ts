import { randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { noSandbox } from "../../src/sandbox/backends/off.js";
import { runnerContract } from "./runner-contract.js";
import { commandLinesWith, installation } from "./runner-fixture.js";

const MIB = 1024 * 1024;

describe("without a sandbox", () => {
  runnerContract(noSandbox);
});

describe("limits", () => {
  it("ends a run at its deadline", async () => {
    const { sh } = await installation(noSandbox);
    expect((await sh("sleep 30", { deadlineMs: 50 })).ending).toEqual({ kind: "deadline", afterMs: 50 });
  });

  it("does not mistake a deadline beyond the range of timers for a short one", async () => {
    const { sh } = await installation(noSandbox);
    expect((await sh("sleep 0.05", { deadlineMs: 2 ** 32 })).ending).toEqual({ kind: "exit", code: 0 });
  });

  it("counts silence from the last output", async () => {
    const { sh } = await installation(noSandbox);
    const result = await sh("for i in 1 2 3 4 5 6 7 8; do echo $i >&2; sleep 0.1; done; sleep 30", {
      silenceMs: 700,
    });
    expect(result.ending).toEqual({ kind: "silence", afterMs: 700 });
    expect(result.tail).toContain("8\n");
  });

  it("kills a child that ignores SIGTERM and has dropped its environment", async () => {
    const { sh } = await installation(noSandbox);
    const name = randomUUID();
    const result = await sh(`trap '' TERM; env -i /bin/sh -c '/bin/sleep 30; :' ${name} & echo up`);
    expect(result).toMatchObject({ ending: { kind: "exit", code: 0 }, stdout: "up\n" });
    expect(commandLinesWith(name)).toEqual([]);
  });

  it("starts nothing once aborted", async () => {
    const { sh, cwd } = await installation(noSandbox);
    await expect(sh(": > ran", {}, AbortSignal.abort(new Error("late")))).rejects.toThrow("late");
    expect(existsSync(join(cwd, "ran"))).toBe(false);
  });

  it("refuses to pretend that the network is off", async () => {
    const { sh } = await installation(noSandbox);
    await expect(sh("true", { network: "off" })).rejects.toThrow("cannot switch the network off");
  });

  it("reports arguments that the system refuses", async () => {
    const { run } = await installation(noSandbox);
    expect((await run(["echo", "x".repeat(4 * MIB)])).ending).toEqual({
      kind: "not-started",
      cause: "the system refused it (E2BIG)",
    });
  });
});

describe("input and output", () => {
  it("lets a program ignore a large stdin", async () => {
    const { sh } = await installation(noSandbox);
    expect((await sh("true", { stdin: "x".repeat(4 * MIB) })).ending).toEqual({ kind: "exit", code: 0 });
  });

  it("keeps the start of stdout and the end of everything, and leaves out an over-long line", async () => {
    const { node } = await installation(noSandbox);
    const lengths: number[] = [];
    const result = await node(
      `console.log("a".repeat(${4 * MIB})); console.log("b".repeat(${4 * MIB + 1})); process.stdout.write("end")`,
      {
        onLine: (line) => lengths.push(line.length),
      },
    );
    expect(lengths).toEqual([4 * MIB, 3]);
    expect([result.stdout.length, result.stdoutCut, result.tail.length]).toEqual([MIB, true, 16 * 1024]);
    expect(result.tail).toMatch(/bb\nend$/);
  });

  it("joins characters that arrive in pieces, and survives invalid UTF-8", async () => {
    const { sh } = await installation(noSandbox);
    const lines: string[] = [];
    const result = await sh(String.raw`printf '\303'; sleep 0.05; printf '\251\r\n\n\377\n'`, {
      onLine: (line) => lines.push(line),
    });
    expect(lines).toEqual(["é", "", "\ufffd"]);
    expect(result).toMatchObject({ stdout: "é\r\n\n\ufffd\n", tail: "é\r\n\n\ufffd\n", stdoutCut: false });
  });

  it("kills the tree and throws when onLine throws", async () => {
    const { sh } = await installation(noSandbox);
    const name = randomUUID();
    function onLine() {
      throw new Error("bad reader");
    }
    await expect(sh(`echo ${name}; sleep 30; :`, { onLine })).rejects.toThrow("bad reader");
    expect(commandLinesWith(name)).toEqual([]);
  });
});
