import { existsSync, mkdirSync, renameSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { afterEach, expect, it, vi } from "vitest";
import { chooseSandbox } from "../../../src/sandbox/backends/choose.js";
import { runnerContract } from "../runner-contract.js";
import { installation, put, scratch } from "../runner-fixture.js";
import { confinementContract, connect, listen } from "./confinement-contract.js";

const bubblewrap = (hidden: string[]) => chooseSandbox("bubblewrap", { hidden });

afterEach(() => void vi.unstubAllEnvs());

runnerContract(bubblewrap);
confinementContract(bubblewrap);

it("is what auto picks", async () => {
  expect((await chooseSandbox("auto", { hidden: [] })).name).toBe("bubblewrap");
});

it("shares the network only if that is open", async () => {
  const { node } = await installation(bubblewrap);
  const address = (await listen({ host: "127.0.0.1", port: 0 })).address();
  const script = connect({
    host: "localhost",
    port: typeof address === "object" && address?.port,
    family: 4,
  });
  const sealed = { open: false, allow: [], endpoints: [] };
  expect((await node(script, { network: { ...sealed, open: true } })).stdout).toBe("connected\n");
  for (const network of [sealed, "off", undefined] as const)
    expect((await node(script, { network })).stdout).toBe("refused\n");
});

it("shows the machine's resolver and certificates, but not its keys or password hashes", async () => {
  const { sh } = await installation(bubblewrap);
  const script = "cat /etc/resolv.conf /etc/hosts /etc/ssl/certs/*.* | cksum";
  expect((await sh(script)).stdout.trim()).toBe((await execa("sh", ["-c", script])).stdout);
  expect((await sh("ls -d /etc/passwd /etc/shadow /etc/ssl/private /etc/ssh")).stdout).toBe("/etc/passwd\n");
});

it("runs toolchains from the operator's home without showing the rest of it", async () => {
  const home = scratch();
  const tool = (path: string, script: string) => put(join(home, path), `#!/bin/sh\n${script}`, 0o755);
  tool(
    ".nvm/versions/node/v1/bin/nvm-tool",
    `cat ${put(join(home, ".nvm/versions/node/v1/lib/data"), "nvm ")}`,
  );
  tool(".cargo/bin/cargo-tool", 'cat "$RUSTUP_HOME/data"');
  put(join(home, ".rustup/data"), "cargo ");
  tool(
    ".pyenv/shims/pyenv-tool",
    `exec ${tool(".pyenv/versions/3/bin/real", `${tool(".pyenv/libexec/pyenv-rehash", "exit 1")} && printf 'pyenv '`)}`,
  );
  const linked = tool(
    ".local/share/pipx/venvs/x/bin/x",
    `cat ${put(join(home, ".local/share/pipx/venvs/x/lib/data"), "pipx")}`,
  );
  mkdirSync(join(home, ".local/bin"));
  symlinkSync(linked, join(home, ".local/bin/pipx-tool"));
  const secrets = [
    ".npmrc",
    ".ssh/id",
    ".cargo/credentials.toml",
    ".local/share/app/auth.json",
    ".nvm/versions/node/v1/etc/npmrc",
  ].map((path) => put(join(home, path), "secret"));
  const entries = ["", ".nvm/versions/node/v1/bin", ".cargo/bin", ".pyenv/shims", ".local/bin"].map((path) =>
    join(home, path),
  );
  vi.stubEnv("HOME", home)
    .stubEnv("RUSTUP_HOME", undefined)
    .stubEnv("PYENV_ROOT", undefined)
    .stubEnv("PATH", [...entries, process.env.PATH].join(":"));

  const { sh } = await installation(bubblewrap);
  const result = await sh(
    `nvm-tool; cargo-tool; pyenv-tool; pipx-tool; cat ${secrets.join(" ")}; touch ${home}/.cargo/bin/new`,
  );
  expect(result.stdout).toBe("nvm cargo pyenv pipx");
  expect(existsSync(join(home, ".cargo/bin/new"))).toBe(false);
});

it("hides the service's files inside a directory that every run sees, even when one is replaced", async () => {
  const prefix = scratch();
  vi.stubEnv("JAVA_HOME", prefix);
  const root = scratch(prefix);
  const beside = put(join(root, "beside"), "visible");
  const { sh, config, dotenv, dataDir, cwd } = await installation(bubblewrap, root);
  const stored = put(join(dataDir, "log.aof"), "secret");
  function onLine(line: string) {
    if (line !== "ready") return;
    renameSync(put(`${config}.new`, "new secret"), config);
    put(join(cwd, "go"), "");
  }
  const result = await sh(
    `echo ready; until [ -e go ]; do sleep 0.02; done; cat ${config} ${dotenv} ${stored} ${beside}`,
    { onLine },
  );
  expect(result.stdout).toBe("ready\nvisible");
});

it("hides the service's files inside a readable path", async () => {
  const { sh, root, config, dotenv } = await installation(bubblewrap);
  const beside = put(join(root, "beside"), "visible");
  const result = await sh(`cat ${config} ${dotenv} ${beside}; touch written`, { readable: [root] });
  expect(result).toMatchObject({ ending: { kind: "exit", code: 0 }, stdout: "visible" });
});

it("hides the config's folder, apart from the toolchain in it and what a mount names", async () => {
  const prefix = scratch();
  const folder = join(prefix, "countersign");
  const files = ["public", "countersign/notes", "countersign/tools/data"].map((path) =>
    put(join(prefix, path), `${path} `),
  );
  put(join(folder, "bin/own-tool"), "#!/bin/sh\nprintf 'tool '", 0o755);
  vi.stubEnv("JAVA_HOME", prefix).stubEnv("PATH", `${folder}/bin:${process.env.PATH}`);
  const { sh, config } = await installation(
    (hidden) => chooseSandbox("bubblewrap", { hidden, privateFolders: [folder] }),
    folder,
  );
  const script = `own-tool; cat ${files.join(" ")} ${config}`;
  expect((await sh(script)).stdout).toBe("tool public ");
  expect((await sh(script, { readable: [join(folder, "tools")] })).stdout).toBe(
    "tool public countersign/tools/data ",
  );
  expect((await sh(script, { readable: [folder] })).stdout).toBe(
    "tool public countersign/notes countersign/tools/data ",
  );
});

it("starts Debian's chromium", async () => {
  const { sh, cwd } = await installation(bubblewrap);
  const page = put(join(cwd, "page.html"), "<script>document.write(6 * 7)</script>");
  const { stdout, tail } = await sh(`chromium --headless --disable-gpu --dump-dom file://${page}`, {
    network: "off",
  });
  expect(stdout, tail).toContain("42");
});
