import { mkdir, mkdtemp, symlink, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { execa } from "execa";
import { expect, onTestFinished, test } from "vitest";
import { checkToolchain } from "../../src/environment/pinned-versions.js";
import { removeTree } from "../../src/sandbox/filesystem/scratch.js";

/** A checkout whose PATH has only the given programs, and those that read a file. */
async function checkoutWith(files: Record<string, string | Buffer>, programs: Record<string, string> = {}) {
  const dir = await mkdtemp(join(tmpdir(), "cs-pins-"));
  onTestFinished(() => removeTree(dir));
  const bin = join(dir, "bin");
  const scripts = { head: 'PATH=/usr/bin:/bin head "$@"', base64: "PATH=/usr/bin:/bin base64", ...programs };
  const all = [
    ...Object.entries(files),
    ...Object.entries(scripts).map(([name, script]) => [`bin/${name}`, `#!/bin/sh\n${script}\n`] as const),
  ];
  for (const [name, content] of all) {
    await mkdir(dirname(join(dir, name)), { recursive: true });
    await writeFile(join(dir, name), content, { mode: 0o755 });
  }
  const ran: string[] = [];
  async function step(command: string, { cwd = "." }) {
    ran.push(command);
    const options = { cwd: join(dir, cwd), env: { PATH: bin }, all: true, reject: false };
    const { exitCode = 1, stdout, all: tail = "" } = await execa("/bin/sh", ["-c", command], options);
    return {
      ending: { kind: "exit", code: exitCode } as const,
      stdout,
      stdoutCut: false,
      tail,
      durationMs: 0,
    };
  }
  const check = (...cwds: string[]) =>
    checkToolchain(
      dir,
      cwds.map((cwd) => ({ cwd })),
      { step },
    );
  return { dir, ran, check };
}

const INSTALLED = {
  node: "echo '(node:1) Warning: 9.9.9 is old' >&2; echo v20.11.1",
  python3: "echo Python 3.12.4",
  go: "echo 'go: downloading go1.30.0' >&2; echo go version go1.22.3 linux/amd64",
  rustc: "echo 'rustc 1.78.0 (9b00956e5 2024-04-29)'",
  java: `echo 'openjdk version "21.0.2" 2024-01-16' >&2`,
  ruby: "echo 'ruby 3.1.2p20 (2022-04-12 revision 4491bb740a)'",
};

test.each([
  [".nvmrc", "20", "met"],
  [".nvmrc", "2", "unmet"],
  [".nvmrc", "v20.1", "unmet"],
  [".nvmrc", "\ufeff# Ours\r\n  v20.11 # for CI\r\nfoo=bar\r\n", "met"],
  [".nvmrc", Buffer.from("\ufeff20.11.1\r\n", "utf16le"), "met"],
  [".nvmrc", "lts/Iron", "met"],
  [".nvmrc", "lts/jod", "unmet"],
  [".nvmrc", "lts/*", "unknown"],
  [".nvmrc", "stable", "unknown"],
  [".nvmrc", "\n", ""],
  [".node-version", "20.x", "met"],
  [".node-version", ">= 18 <20", "unmet"],
  [".node-version", "^18.1 || ^20.9", "met"],
  [".node-version", "~20.9", "unmet"],
  [".node-version", "18 - 20", "unknown"],
  [".python-version", "3.1", "unmet"],
  [".python-version", "3.11\n3.12\n", "met"],
  [".python-version", ">=3.9, <3.13", "met"],
  [".python-version", "pypy3.10", "unknown"],
  ["go.mod", "module a\n\ngo 1.9 // old\n", "met"],
  ["go.mod", "module a\r\ngo 1.22.10\r\n", "unmet"],
  ["go.mod", "toolchain go1.23.1\ngo 1.21\n", "unmet"],
  ["go.mod", "module a\n", ""],
  ["rust-toolchain", "stable\n", "met"],
  ["rust-toolchain", "nightly-2024-01-01", "unmet"],
  ["rust-toolchain", '[toolchain]\nchannel = "1.78"', "met"],
  ["rust-toolchain.toml", "[toolchain]\nchannel = '1.77.0-x86_64-unknown-linux-gnu'", "unmet"],
  ["rust-toolchain.toml", '[toolchain]\ncomponents = ["clippy"]', ""],
  ["rust-toolchain.toml", "[toolchain", "unknown"],
  [
    ".tool-versions",
    "nodejs 18 20.11.1\ngolang 1.21.0\njava temurin-21.0.2+13\nruby 3.1.2",
    "met unmet met met",
  ],
  [".tool-versions", "constructor 1\nbun 1.1", "unknown unmet"],
])("%s with %j is: %s", async (name, content, expected) => {
  const { check } = await checkoutWith({ [name]: content }, INSTALLED);
  expect((await check()).map(({ status }) => status).join(" ")).toBe(expected);
});

test("a repo with no pin runs nothing", async () => {
  const { check, ran } = await checkoutWith({ "web/index.js": "", "other/.nvmrc": "18" });
  expect([await check("web", "missing"), ran]).toEqual([[], []]);
});

test("follows links and a check's folders, and says what it could not read or ask", async () => {
  const { dir, check } = await checkoutWith(
    {
      version: "20",
      "rust-toolchain": "1.70",
      "apps/go.mod": "go 1.21",
      "apps/api/.python-version": "3.9",
      "apps/api/.venv/bin/python": "#!/bin/sh\necho Python 3.9.1",
    },
    { node: INSTALLED.node, python3: INSTALLED.python3, rustc: "exit 1" },
  );
  await symlink("version", join(dir, ".nvmrc"));
  await symlink("nowhere", join(dir, ".node-version"));
  expect((await check("./apps/api/", "apps")).map(({ text }) => text)).toEqual([
    "`.nvmrc` pins node `20`, and runs have 20.11.1.",
    "`.node-version` could not be read, so its pin was not checked.",
    "`rust-toolchain` pins rust `1.70`, but when asked for its version, rust exited with code 1.",
    "`apps/go.mod` pins go `>=1.21`, but runs have no go.",
    "`apps/api/.python-version` pins python `3.9`, and runs have 3.9.1.",
  ]);
});
