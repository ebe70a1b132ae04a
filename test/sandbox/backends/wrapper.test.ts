import { homedir } from "node:os";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { chooseSandbox } from "../../../src/sandbox/backends/choose.js";
import { runnerContract } from "../runner-contract.js";
import { installation, put, scratch } from "../runner-fixture.js";

function wrapper(script: string, ...args: string[]) {
  return (hidden: string[]) =>
    chooseSandbox(
      { wrapper: [put(join(scratch(), "wrap"), `#!/bin/sh\n${script}`, 0o755), ...args] },
      { hidden },
    );
}

describe("under a wrapper that stays as the parent", () => {
  runnerContract(wrapper('trap : TERM; "$@"; exit $?'));
});

it("tells the wrapper what the run may reach, and keeps it out of the run's home", async () => {
  const report = [
    "1",
    "HOME",
    "PWD",
    ...["CWD", "HOME", "READABLE", "NETWORK", "WRITABLE", "ENV"].map((name) => `COUNTERSIGN_SANDBOX_${name}`),
  ];
  const script = `printf '%s|' ${report.map((name) => `"$${name}"`).join(" ")}; shift; exec "$@"`;
  const { sh, cwd, home } = await installation(wrapper(script, "an argument"));
  const { stdout } = await sh('printf %s "$TMPDIR"', {
    readable: ["/a b", "/c"],
    network: "off",
    env: { KEY: "value" },
  });
  const fields = stdout.split("|");
  expect(fields.slice(0, 7)).toEqual(["an argument", homedir(), "/", cwd, home, "/a b\n/c", "off"]);
  expect(fields[7]?.split("\n")).toEqual([cwd, home, fields[9]]);
  expect(fields[8]?.split("\n")).toEqual(expect.arrayContaining(["KEY", "PATH", "TMPDIR"]));
});

it("does not blame the program for a wrapper that fails", async () => {
  const { sh } = await installation(wrapper("echo no such image >&2; exit 125"));
  expect((await sh("true")).ending).toEqual({ kind: "not-started", cause: "no such image" });
});

it("refuses a path that would read as two", async () => {
  const { sh } = await installation(wrapper('exec "$@"'));
  await expect(sh("true", { readable: ["/a\n/etc"] })).rejects.toThrow("has a line break");
});

it("refuses a wrapper that does not exist", async () => {
  await expect(chooseSandbox({ wrapper: ["no-such-wrapper"] }, { hidden: [] })).rejects.toThrow(
    '"no-such-wrapper" is not an executable file',
  );
});
