import { chmod, mkdir, readFile, symlink, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { execa } from "execa";
import { expect, onTestFinished, test, vi } from "vitest";
import { stringify } from "yaml";
import { Mirror } from "../../src/git/mirror/mirror.js";
import { checkCanCommit, commitAsAuthor } from "../../src/git/objects/authored.js";
import { knownKeyMatcher } from "../../src/secrets/known.js";
import { loadConfig } from "../../src/service/config.js";
import { authorSourceFor } from "../../src/stages/commits/author.js";
import { mirrored } from "./git-fixture.js";

async function withKey(flags: string[], signingKey = "./key") {
  const { root, mirror, remote, fetch } = await mirrored({ a: "" });
  const key = join(root, "key");
  await execa("ssh-keygen", ["-q", "-t", "ed25519", "-N", "", ...flags, "-f", key]);
  const file = join(root, "countersign.yaml");
  const repos = { api: { url: remote.path, commits: { author: "Bot <bot@example.com>", signingKey } } };
  await writeFile(file, stringify({ repos, agents: { mine: { kind: "command", command: ["true"] } } }));
  const load = () => loadConfig(file, {}, { local: true });
  async function open() {
    const { commits } = (await load()).repos.api!;
    const authorFor = authorSourceFor({ name: "api", url: remote.path, commits, host: null });
    return new Mirror(mirror.path, mirror.signal, mirror.remote, authorFor);
  }
  return { root, key, load, open, heads: await fetch() };
}

test.each(["ed25519", "rsa"])(
  "an %s key signs a commit that git verifies and a retry reproduces",
  async (type) => {
    const { root, key, load, open, heads } = await withKey(["-t", type]);
    const mirror = await open();
    const content = {
      tree: `${heads.base}^{tree}`,
      parents: [heads.base],
      message: "Work\n",
      date: "2026-01-01T00:00:00Z",
    };
    const commit = await commitAsAuthor(mirror, heads, content);
    expect(await commitAsAuthor(await open(), heads, content)).toBe(commit);
    const signers = join(root, "signers");
    await writeFile(signers, `bot@example.com ${await readFile(`${key}.pub`, "utf8")}`);
    const args = ["-c", `gpg.ssh.allowedSignersFile=${signers}`, "log", "-1", "--format=%G? %ce", commit];
    expect(await mirror.line(args)).toBe("G bot@example.com");

    const { secrets, secretFiles } = await load();
    expect(secretFiles).toContain(key);
    const isKnown = knownKeyMatcher(secrets);
    expect(isKnown(await readFile(key, "utf8"))).toBe(true);
    expect(isKnown(await readFile((await withKey(["-t", type])).key, "utf8"))).toBe(false);
  },
);

test.each([
  ["no such file", [], "./other"],
  ["a public key", [], "./key.pub"],
  ["has a passphrase", ["-N", "a passphrase"], "./key"],
  ["not an Ed25519 or RSA", ["-t", "ecdsa"], "./key"],
])("the config is refused: %s", async (problem, flags, path) => {
  await expect((await withKey(flags, path)).load()).rejects.toThrow(problem);
});

test("a key that others can read is refused", async () => {
  const { key, load } = await withKey([]);
  await chmod(key, 0o644);
  await expect(load()).rejects.toThrow("chmod 600");
});

test("a missing ssh-keygen is named", async () => {
  const { root, open, heads } = await withKey([]);
  const bin = join(root, "bin");
  await mkdir(bin);
  await symlink((await execa("sh", ["-c", "command -v git"])).stdout, join(bin, "git"));
  vi.stubEnv("PATH", bin);
  onTestFinished(() => void vi.unstubAllEnvs());
  await expect(checkCanCommit(await open(), heads)).rejects.toThrow("without ssh-keygen");
});
