import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { existsSync, statSync } from "node:fs";
import { join } from "node:path";
import { PassThrough } from "node:stream";
import { fileURLToPath } from "node:url";
import { execa } from "execa";
import { expect, it, onTestFinished, vi } from "vitest";
import { commandLinesWith, installation, type MakeSandbox, put, read } from "./runner-fixture.js";

const DOOMED_SERVICE = fileURLToPath(new URL("doomed-service.ts", import.meta.url));

/** Starts a child that holds the pipes, in a session of its own where those can be found. Prints when it is up. */
function withDaemon(name: string, afterwards: string) {
  const script = "process.send('up'); setTimeout(() => {}, 60000)";
  return `require("child_process")
    .spawn(process.execPath, ["-e", ${JSON.stringify(script)}, "${name}"], {
      detached: process.platform === "linux", stdio: [0, 1, 2, "ipc"] })
    .on("message", () => { console.log("up"); ${afterwards} })`;
}

/** What the runner promises under every sandbox. */
export function runnerContract(make: MakeSandbox) {
  it("runs in the checkout with stdin, a home and a temporary directory that does not last", async () => {
    const { sh, cwd, home } = await installation(make);
    const result = await sh('cat > in; echo x > "$HOME/h"; : > "$TMPDIR/t" && printf %s "$TMPDIR"; exit 3', {
      stdin: "héllo",
    });
    expect(result.ending).toEqual({ kind: "exit", code: 3 });
    expect([read(join(cwd, "in")), read(join(home, "h"))]).toEqual(["héllo", "x\n"]);
    expect(result.tail).toMatch(/^\/.*cs-run-\w+$/);
    expect(existsSync(result.stdout)).toBe(false);
  });

  it("talks to a process as it runs, and closes its input at the end", async () => {
    const { sh } = await installation(make);
    const stdin = new PassThrough();
    const result = await sh('echo who; read name; echo "hello $name"; cat; echo bye', {
      stdin,
      onLine: (line) => (line === "who" ? stdin.write("you\n") : stdin.destroy()),
    });
    expect(result).toMatchObject({ ending: { kind: "exit", code: 0 }, stdout: "who\nhello you\nbye\n" });
  });

  it("passes only allowed and given variables, and none on a command line", async () => {
    onTestFinished(() => void vi.unstubAllEnvs());
    vi.stubEnv("GITHUB_TOKEN", "service-secret").stubEnv("TZ", "Asia/Tokyo");
    const { sh } = await installation(make);
    const key = randomUUID();
    const stop = new AbortController();
    const lines: string[] = [];
    function onLine(line: string) {
      lines.push(line);
      if (line === "end") stop.abort(commandLinesWith(key));
    }
    await expect(sh("env; echo end; sleep 30", { env: { KEY: key }, onLine }, stop.signal)).rejects.toEqual(
      [],
    );
    expect(lines).toEqual(expect.arrayContaining([`KEY=${key}`, "TZ=Asia/Tokyo"]));
    expect(lines.join()).not.toContain("service-secret");
  });

  it("tells a program that is missing from one that exits with 127", async () => {
    const { run, sh, cwd } = await installation(make);
    put(join(cwd, "plain"), "");
    for (const program of ["no-such-program", "./missing", "./plain"]) {
      expect((await run([program])).ending).toEqual({
        kind: "not-started",
        cause: `${program} was not found, or is not executable`,
      });
    }
    expect((await sh("true", { cwd: join(cwd, "gone") })).ending.kind).toBe("not-started");
    expect((await sh("exit 127")).ending).toEqual({ kind: "exit", code: 127 });
  });

  it("reports death by a signal, and does not take git's usage code for one", async () => {
    const { sh } = await installation(make);
    expect((await sh("kill -s KILL $$")).ending).toEqual({ kind: "signal", signal: "SIGKILL" });
    expect((await sh("exit 129")).ending).toEqual({ kind: "exit", code: 129 });
  });

  it("kills a daemon that holds the pipes after a normal exit", async () => {
    const { node } = await installation(make);
    const name = randomUUID();
    const result = await node(withDaemon(name, "process.exit(0)"));
    expect(result).toMatchObject({ ending: { kind: "exit", code: 0 }, stdout: "up\n" });
    expect(commandLinesWith(name)).toEqual([]);
  });

  it("on an abort asks the tree to stop, waits for it and throws the reason", async () => {
    const { node, cwd } = await installation(make);
    const name = randomUUID();
    const stop = new AbortController();
    const tidy = `process.on("SIGTERM", () => setTimeout(() => { require("fs").writeFileSync("tidied", "yes"); process.exit() }, 50));`;
    const running = node(
      tidy + withDaemon(name, "setTimeout(() => {}, 60000)"),
      { onLine: () => stop.abort(new Error("cancelled")) },
      stop.signal,
    );
    await expect(running).rejects.toThrow("cancelled");
    expect(read(join(cwd, "tidied"))).toBe("yes");
    expect(commandLinesWith(name)).toEqual([]);
  });

  it("takes the tree with it when the service is killed", async () => {
    const { sandbox, hidden, base, cwd } = await installation(make);
    const name = randomUUID();
    const untrusted = { ...base, argv: [process.execPath, "-e", withDaemon(name, "")] };
    const service = execa(process.execPath, ["--import", "tsx", DOOMED_SERVICE], {
      env: { JOB: JSON.stringify({ name: sandbox.name, hidden, untrusted }) },
      reject: false,
    });
    await once(service.stdout, "data");
    expect(commandLinesWith(name).length).toBeGreaterThanOrEqual(2);
    service.kill("SIGKILL");
    await expect.poll(() => commandLinesWith(name), { timeout: 20_000 }).toEqual([]);
    await expect.poll(() => statSync(cwd).uid, { timeout: 20_000 }).toBe(process.getuid?.());
  });
}
