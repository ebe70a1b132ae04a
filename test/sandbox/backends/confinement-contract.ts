import { once } from "node:events";
import { existsSync, mkdirSync, symlinkSync } from "node:fs";
import { createServer } from "node:net";
import { dirname, join } from "node:path";
import { execa } from "execa";
import { expect, it, onTestFinished } from "vitest";
import { installation, type MakeSandbox, put, read } from "../runner-fixture.js";

export async function listen(address: { path: string } | { host: string; port: number }) {
  const server = createServer((socket) => socket.end()).listen(address);
  onTestFinished(() => void server.close());
  await once(server, "listening");
  return server;
}

/** A script that prints whether it could connect. */
export function connect(address: object) {
  return `require("net").connect(${JSON.stringify(address)})
    .on("connect", () => console.log("connected")).on("error", () => console.log("refused"))`;
}

/** What every sandbox of our own keeps from a run. */
export function confinementContract(make: MakeSandbox) {
  it("hides the config, .env, dataDir and other checkouts", async () => {
    const { sh, config, dotenv, dataDir, cwd } = await installation(make);
    const other = join(dataDir, "checkouts/two");
    mkdirSync(other, { mode: 0o700 });
    const own = put(join(cwd, "own"), "visible");
    const secrets = [
      config,
      dotenv,
      put(join(dataDir, "redis/log.aof"), "secret"),
      put(join(other, "file"), "secret"),
    ];
    expect((await sh(`cat ${secrets.join(" ")} ${own}`)).stdout).toBe("visible");
    expect((await sh(`ls ${dataDir} ${dirname(cwd)}`)).stdout).not.toMatch(/redis|two/);
  });

  it("keeps a socket in dataDir out of reach", async () => {
    const { node, dataDir } = await installation(make);
    const path = join(dataDir, "redis.sock");
    await listen({ path });
    expect((await execa(process.execPath, ["-e", connect({ path })])).stdout).toBe("connected");
    expect((await node(connect({ path }))).stdout).toBe("refused\n");
  });

  it("has no privileges, and cannot inspect or signal the service", async () => {
    const { sh } = await installation(make);
    const { stdout } = await sh("id -u; grep -E 'CapEff|NoNewPrivs' /proc/self/status");
    expect(stdout).toMatch(/^[1-9]\d*\nCapEff:\s0+\nNoNewPrivs:\s1\n$/);
    const reach = await sh(
      `head -c 0 /proc/${process.pid}/environ || echo unread; kill -0 ${process.pid} || echo unreached`,
    );
    expect(reach.stdout).toBe("unread\nunreached\n");
  });

  it("commits in a shared clone, reads it when it is read-only, and cannot write the mirror", async () => {
    const { sh, dataDir, cwd } = await installation(make);
    const mirror = join(dataDir, "mirrors/repo");
    const commit = "git -c user.name=t -c user.email=t@example.com commit -q --allow-empty -m";
    await execa("sh", [
      "-ec",
      `git init -q ${mirror}; cd ${mirror}; ${commit} first; git clone -q --shared . ${cwd}`,
    ]);
    const hook = join(mirror, ".git/hooks/pre-push");
    const worked = await sh(`: | tee ${hook}; ${commit} second; git log --format=%s`, { readable: [mirror] });
    expect(worked.stdout).toBe("second\nfirst\n");
    const audited = await sh("touch new; git log --format=%s", { writable: [], readable: [mirror, cwd] });
    expect(audited.stdout).toBe("second\nfirst\n");
    expect([existsSync(hook), existsSync(join(cwd, "new"))]).toEqual([false, false]);
  });

  it("keeps a readable path read-only and in place inside a writable one", async () => {
    const { sh, cwd } = await installation(make);
    const file = put(join(cwd, "a/kept/file"), "before");
    const script =
      "echo after | tee a/kept/file >/dev/null; rm -rf a/kept; mv a/kept a/moved; mv a b; cat a/kept/file; touch new a/new";
    const result = await sh(script, { readable: [dirname(file)] });
    expect(result).toMatchObject({ ending: { kind: "exit", code: 0 }, stdout: "before" });
    expect(read(file)).toBe("before");
  });

  it("does not follow a link that an earlier run left in place of a nested path", async () => {
    const { sh, cwd, dataDir } = await installation(make);
    symlinkSync(dirname(put(join(dataDir, "redis/log.aof"), "secret")), join(cwd, "tools"));
    await expect(sh("cat tools/log.aof", { readable: [join(cwd, "tools")] })).rejects.toThrow(
      "symbolic link",
    );
  });

  it("refuses to make writable a directory that holds the config", async () => {
    const { sh, root } = await installation(make);
    await expect(sh("true", { writable: [root] })).rejects.toThrow("must stay hidden");
  });

  it("works when dataDir is reached through a link", async () => {
    const { sh, root, dataDir, cwd } = await installation(make);
    symlinkSync(dataDir, join(root, "link"));
    const linked = join(root, "link/checkouts/one");
    await sh("echo yes > file", { cwd: linked, writable: [linked] });
    expect(read(join(cwd, "file"))).toBe("yes\n");
  });
}
