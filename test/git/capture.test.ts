import { existsSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { describe, expect, it } from "vitest";
import { CaptureError, prepareCapture } from "../../src/git/checkout/capture.js";
import { createCheckout } from "../../src/git/checkout/checkout.js";
import { PLAIN_GIT_ENV } from "../../src/git/git.js";
import { writeFiles } from "../stand-ins/git-remote.js";
import { unsandboxedRunner } from "../support/runner.js";
import { BRANCH, mirrored } from "./git-fixture.js";

const FILE = "100644";

async function workplace(setup?: string) {
  const repo = await mirrored({
    ".gitignore": "*.log\n",
    "kept.log": "tracked, though ignored\n",
    "cart.js": "cart\n",
    lock: "lock\n",
    "lib/tax.js": "tax\n",
  });
  const { base } = await repo.fetch();
  const checkout = await createCheckout(repo.mirror, join(repo.root, "run"), {
    commit: base,
    base,
    branch: BRANCH,
  });
  const gitDir = join(repo.root, "run", "capture");
  const capturer = await prepareCapture(repo.mirror, checkout, gitDir, unsandboxedRunner());
  const sh = (script: string) => execa("sh", ["-ec", script], { cwd: checkout.path, env: PLAIN_GIT_ENV });
  if (setup) await sh(setup);
  await capturer.markStart();
  return {
    ...repo,
    checkout,
    sh,
    after: async (agent: string) => {
      await sh(agent);
      const { tree, leftOut } = await capturer.capture({ isReport: (path) => path === "report.xml" });
      return { tree, leftOut, changed: await repo.changes(base, tree) };
    },
  };
}

describe("a capture", () => {
  it("names a file that is left out as a report and is none", async () => {
    const { after } = await workplace();
    expect((await after("echo '<testsuite/>' > report.xml")).leftOut).toEqual([]);
    expect((await after("echo '<prices/>' > report.xml")).leftOut).toEqual([
      { path: "report.xml", why: "a check's `junit` pattern matches it" },
    ]);
  });

  it.each([
    ["nothing, if only ignored files came", "echo x > new.log", {}],
    ["a tracked file that is also ignored", "echo x > kept.log", { "kept.log": FILE }],
    ["deletions", "rm -r cart.js lib", { "cart.js": "deleted", "lib/tax.js": "deleted" }],
    ["an ignored file that the agent added", "echo x > a.log; git add -f a.log", { "a.log": FILE }],
    [
      "no report of a check, even if it was added",
      "echo '<testsuites/>' > report.xml; git add report.xml",
      {},
    ],
    ["modes", "chmod +x cart.js", { "cart.js": "100755" }],
    ["a link, not what it leads to", "ln -s ../home out", { out: "120000" }],
    ["a file in a folder's place", "rm -r lib; echo x > lib", { lib: FILE, "lib/tax.js": "deleted" }],
    [
      "committed and uncommitted work alike",
      "git switch -qc other; echo x > cart.js; git commit -qam Mine; echo x > new.js",
      { "cart.js": FILE, "new.js": FILE },
    ],
    ["the files, though .git is gone", "rm -rf .git; echo x > cart.js", { "cart.js": FILE }],
    [
      "a change hidden from the agent's own git",
      "git update-index --skip-worktree cart.js; echo x > cart.js",
      { "cart.js": FILE },
    ],
    [
      "the files of a nested repository",
      "git init -q app; echo x > app/a; echo x > app/a.log",
      { "app/a": FILE },
    ],
    [
      "the files of a nested repository that has commits",
      "git init -q 'é app'; cd 'é app'; echo x > a; git add a; git commit -qm Mine",
      { "é app/a": FILE },
    ],
    [
      "a submodule as a submodule",
      'git -c protocol.file.allow=always submodule -q add "$PWD/../../remote.git" sub',
      { ".gitmodules": FILE, sub: "160000" },
    ],
  ])("holds %s", async (_name, agent, expected) => {
    expect((await (await workplace()).after(agent)).changed).toEqual(expected);
  });

  it("leaves out and names a file that no remote would take, and keeps the work beside it", async () => {
    const { after } = await workplace("truncate -s 101M by-setup");
    const { changed, leftOut } = await after("truncate -s 101M 'co*re' lock; echo x > core");
    expect(changed).toEqual({ core: FILE });
    expect(leftOut.map(({ path }) => path).toSorted()).toEqual(["co*re", "lock"]);
  });

  it("leaves such a file out of an ignored folder too", async () => {
    const { after } = await workplace();
    const { changed, leftOut } = await after(
      "mkdir é.log; truncate -s 101M é.log/big; git add -fN é.log/big; echo x > cart.js",
    );
    expect([changed, leftOut.map(({ path }) => path)]).toEqual([{ "cart.js": FILE }, ["é.log/big"]]);
  });

  it("holds files with odd names, also where the setup made them first", async () => {
    const names = ["-rf", "a b", "line\nbreak", 'q"uote', "合計", ":(glob)*", "$(id)", "back\\slash"];
    const { checkout, after } = await workplace("touch ./-rf 'a b' 'line\nbreak' ':(glob)*' leftover");
    await writeFiles(checkout.path, Object.fromEntries(names.map((name) => [name, "x"])));
    expect(Object.keys((await after(":")).changed).toSorted()).toEqual(names.toSorted());
  });

  it("runs no hook, filter or monitor that the agent planted", async () => {
    const { root, after, sh } = await workplace(":");
    const { changed } = await after(`
      mkdir .git/hooks
      printf '#!/bin/sh\\ntouch "${root}/ran"\\n' > .git/hooks/post-index-change
      chmod +x .git/hooks/post-index-change
      for key in core.fsmonitor filter.planted.clean; do
        git config $key "$PWD/.git/hooks/post-index-change"
      done
      cp .git/config ../home/.gitconfig
      echo '* filter=planted' > .gitattributes
      echo x > cart.js
    `);
    expect(changed).toEqual({ ".gitattributes": FILE, "cart.js": FILE });
    expect(existsSync(join(root, "ran"))).toBe(false);
    await sh("git add --all");
    expect(existsSync(join(root, "ran")), "the agent's own git does run them").toBe(true);
  });

  it.each([
    ["a path that git forbids", "mkdir .GIT; echo x > .GIT/config"],
    [
      "a submodule address that git forbids",
      "printf '[submodule \"a\"]\\npath = a\\nurl = -u\\n' > .gitmodules",
    ],
  ])("blames the worker for %s", async (_name, agent) => {
    await expect((await workplace()).after(agent)).rejects.toThrow(CaptureError);
  });
});

describe("what the setup did", () => {
  it("is undone", async () => {
    const { after } = await workplace("echo s > lock; echo s > made; rm lib/tax.js; git init -q cache");
    expect((await after("echo x > cart.js")).changed).toEqual({ "cart.js": FILE });
  });

  it("gives way to the agent's version of the same file", async () => {
    const { after, read } = await workplace("echo s >> lock; echo s > made; echo s > cart.js; rm lib/tax.js");
    const { tree, changed } = await after("echo a >> lock; echo a >> made; rm cart.js; echo a > lib/tax.js");
    expect(changed).toEqual({ lock: FILE, made: FILE, "cart.js": "deleted", "lib/tax.js": FILE });
    expect(await read(tree, "lock")).toBe("lock\ns\na\n");
  });

  it("gives way where the agent put a folder in place of its file", async () => {
    const { after } = await workplace("echo s > out; echo s > lock");
    const { changed } = await after("rm out lock; mkdir out lock; echo a > out/a; echo a > lock/a");
    expect(changed).toEqual({ "out/a": FILE, lock: "deleted", "lock/a": FILE });
  });
});
