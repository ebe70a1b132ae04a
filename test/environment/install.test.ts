import { existsSync, mkdirSync, readdirSync, rmSync, symlinkSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import type { Track } from "../../src/common/track.js";
import { setupApprovalOf } from "../../src/dispatch/model/audit-report.js";
import { Snapshots } from "../../src/environment/install/snapshots.js";
import { accessFor } from "../../src/sandbox/network/access.js";
import { clearDisk } from "../../src/stages/disk/clear.js";
import { put, scratch } from "../sandbox/runner-fixture.js";
import { shell } from "../sandbox/workplace.js";
import { unsandboxedRunner } from "../support/runner.js";
import { installing } from "./install-fixture.js";

const FILES = { "package.json": "one", "src/a.js": "a", "src/deep/b.js": "b", "test/a.test.js": "" };
const COPY = { run: "mkdir deps && cat package.json > deps/list" };
const TOKEN = "registry-token-4711";

test("jobs that start together install once, and later commits that leave its files alone not at all", async () => {
  const { base, output, installs, mirror } = await installing(FILES, { install: COPY });
  const trees = [
    base,
    { "src/a.js": "fixed" },
    { "test/b.test.js": "", "src/new.js": "", "src/deep/b.js": null },
  ];
  const lists = trees.map((tree, index) => output(tree, "cat deps/list", { dispatch: `d${index}` }));
  expect(await Promise.all(lists)).toEqual(["one", "one", "one"]);
  expect(installs()).toBe(1);
  expect(existsSync(join(mirror.path, "packages"))).toBe(false);
});

test("progress names the install only when it runs, and not when its files are copied", async () => {
  const { base, output } = await installing(FILES, { install: COPY });
  const labels: string[] = [];
  const track: Track = (label, work) => (labels.push(label), work());
  await output(base, "true", { track });
  await output({ "src/a.js": "fixed" }, "true", { track });
  expect(labels).toEqual(["the install", "copying the installed files", "copying the installed files"]);
});

test.each([
  ["a file that it reads", "cat src/a.js > out", { "src/a.js": "new" }, "new"],
  ["a file that it copies", "cp src/a.js out", { "src/a.js": "new" }, "new"],
  ["a file that it links", "ln src/a.js out", { "src/a.js": "new" }, "new"],
  ["a file that it moves", "mv src/a.js out", { "src/a.js": "new" }, "new"],
  ["a file that it asks git for", "git show HEAD:src/a.js > out", { "src/a.js": "new" }, "new"],
  ["a new file in a folder that it lists", "ls test > out", { "test/z.js": "" }, "a.test.js\nz.js"],
  ["a new file that it looks for", "cat src/deep/c.js > out || : > out", { "src/deep/c.js": "new" }, "new"],
  ["a new file that its script looks for", "sh build.sh", { "src/deep/c.js": "new" }, "new"],
  ["a removed file that it looks for", "test -e src/a.js; echo $? > out", { "src/a.js": null }, "1"],
  ["a file that it would have made", "test -e out || echo old > out", { out: "new" }, "new"],
])("the install runs again after a change to %s", async (_, run, change, expected) => {
  const files = { ...FILES, "build.sh": "cd src; cd deep; cat c.js > ../../out || : > ../../out" };
  const { base, output } = await installing(files, { install: { run } });
  expect(await output(base, "cat out")).not.toBe(expected);
  expect(await output(change, "cat out")).toBe(expected);
});

test("a listing is not missed when the sandbox lists every folder too", async () => {
  const measuring = () => {
    const run = unsandboxedRunner();
    return async (untrusted, signal) => {
      await shell(untrusted.cwd, `du -s . '${untrusted.home}'`);
      return run(untrusted, signal);
    };
  };
  const plain = await installing(FILES, { install: COPY }, measuring);
  await plain.output({ "src/deep/c.js": "" }, "true");
  expect(plain.installs()).toBe(1);
  const listing = await installing(FILES, { install: { run: "ls src/deep > out" } }, measuring);
  expect(await listing.output({ "src/deep/c.js": "" }, "cat out")).toBe("b.js\nc.js");
});

test("a snapshot of a worker's files serves its later attempts, but neither the base nor another dispatch", async () => {
  const install = { run: "mkdir deps && cat package.json > deps/list && echo $$ > deps/id" };
  const { base, output, installs } = await installing(FILES, { install });
  const first = await output({ "package.json": "two" }, "cat deps/*");
  expect(await output({ "package.json": "two", "src/a.js": "again" }, "cat deps/*")).toBe(first);
  expect(installs()).toBe(1);
  expect(await output({ "package.json": "two" }, "cat deps/*", { dispatch: "other" })).not.toBe(first);
  expect(await output(base, "cat deps/list")).toBe("one");
  expect(installs()).toBe(3);
});

test("a worker's install cannot hide what it read from the next attempt", async () => {
  const files = { ...FILES, "build.sh": "echo base > out" };
  const { output } = await installing(files, { install: { run: "sh build.sh" } });
  const hiding = "echo old > out; chmod 700 ~/.countersign-control; exec touch -a -d @0 build.sh";
  expect(await output({ "package.json": "two", "build.sh": hiding }, "cat out")).toBe("old");
  expect(await output({ "package.json": "two", "build.sh": "echo new > out" }, "cat out")).toBe("new");
});

test("a run can change only its own copy, and links in its home lead the next copy nowhere", async () => {
  const install = { run: `${COPY.run} && mkdir ~/tools && echo tool > ~/tools/one` };
  const { root, base, output } = await installing(FILES, { install });
  const [home, elsewhere] = [join(root, "home"), join(root, "elsewhere")];
  for (const folder of [home, elsewhere]) mkdirSync(folder);
  symlinkSync(elsewhere, join(home, "tools"));
  await output(base, "echo spoilt >> deps/list; echo spoilt >> ~/tools/one; touch ~/session", { home });
  expect(await output(base, "cat deps/list ~/tools/one", { dispatch: "other" })).toBe("onetool");
  expect(await output(base, "cat ~/tools/one ~/session", { home })).toBe("tool");
  expect(readdirSync(elsewhere)).toEqual([]);
});

test("paths in links, text and binary files lead to the new tree and home, and removals are repeated", async () => {
  const run = `mkdir deps; ln -s "$PWD/src" deps/link; echo "$PWD/src" > ~/text; printf '%s\\0' ~/text > deps/binary
    wc -c < deps/binary > deps/size; echo "../$(basename ~)/text" > deps/relative; rm -r test; echo more >> package.json`;
  const { root, output } = await installing(FILES, { install: { run } });
  const script = `cat deps/link/a.js "$(cat ~/text)/a.js" package.json; test ! -e test &&
    cmp ~/text "$(tr -d '\\0' < deps/binary)" && cmp ~/text "$(cat deps/relative)" && wc -c < deps/binary | cmp - deps/size`;
  expect(await output({ "src/a.js": "new " }, script, { home: join(root, "homes/one") })).toBe(
    "new new onemore",
  );
});

test("a failure is not kept, and a change may repair the base's install", async () => {
  const { base, prepare, output, installs, mirror } = await installing(FILES, {
    install: { run: "grep fixed src/a.js" },
    setup: "touch set-up",
  });
  const { prepared, ran } = await prepare(base, "ls set-up");
  expect([prepared, ran]).toMatchObject([{ name: "install", ending: { code: 1 } }, { stdout: "" }]);
  expect([installs(), existsSync(join(mirror.path, "installs"))]).toEqual([3, false]);
  expect(await output({ "src/a.js": "fixed" }, "ls set-up")).toBe("set-up");
});

test("a change to the install's files is not blamed for an outage that the base's snapshot hides", async () => {
  const registry = put(join(scratch(), "registry"), "");
  const install = { run: `test -e ${registry} && grep -v wrong package.json > list` };
  const { base, prepare, output, mirror } = await installing(FILES, { install });
  await output(base, "true");
  const failed = { prepared: { name: "install", ending: { code: 1 } } };
  expect(await prepare({ "package.json": "wrong" }, "true")).toMatchObject(failed);
  expect(readdirSync(join(mirror.path, "installs"))).toHaveLength(1);

  rmSync(registry);
  await expect(prepare({ "package.json": "two" }, "true")).rejects.toMatchObject({
    failure: { fault: "infrastructure", detail: expect.stringContaining("on the base too") },
  });
  expect(await prepare({ "package.json": "two" }, "true", { mayRepair: true })).toMatchObject(failed);
  expect(await output({ "src/a.js": "new" }, "cat list")).toBe("one");
});

test("a snapshot outlasts a start from another shell, but not another program or registry", async () => {
  onTestFinished(() => void vi.unstubAllEnvs());
  const { base, output, installs } = await installing(FILES, { install: COPY });
  const bin = scratch();
  await output(base, "true");
  vi.stubEnv("PATH", `${bin}:${process.env.PATH}`);
  for (const name of ["LANG", "LC_TIME", "TZ", "no_proxy"]) vi.stubEnv(name, "POSIX");
  await output(base, "true");
  expect(installs()).toBe(1);
  writeFileSync(join(bin, "node"), "", { mode: 0o755 });
  await output(base, "true");
  expect(installs()).toBe(2);
  vi.stubEnv("GOPROXY", "https://go.example.invalid");
  await output(base, "true");
  expect(installs()).toBe(3);
});

test.each(["", "{}"])("a snapshot whose record reads %j is replaced, and then removed", async (record) => {
  const { base, output, mirror } = await installing(FILES, { install: COPY });
  await output(base, "true");
  const folder = join(mirror.path, "installs");
  const damaged = join(folder, readdirSync(folder)[0]!);
  writeFileSync(join(damaged, "snapshot.json"), record);
  utimesSync(damaged, 0, 0);
  expect(await output(base, "cat deps/list")).toBe("one");
  expect(existsSync(damaged)).toBe(false);
});

test("setupEnv goes only to the base and to an approved commit, and stays out of the snapshot", async () => {
  const { commitOf, prepare, output } = await installing(FILES, {
    install: { run: `echo $TOKEN > ~/.npmrc; test $TOKEN = ${TOKEN} && ${COPY.run}` },
    setup: `test $TOKEN = ${TOKEN} && cat deps/list ~/.npmrc > built`,
    setupEnv: { TOKEN },
  });
  expect(await output({ "src/a.js": "new " }, "cat src/a.js built")).toMatch(/^new onex+$/);
  const commit = await commitOf({ "package.json": "two" });
  expect((await prepare(commit, "true")).prepared).toMatchObject({
    name: "install",
    withheld: true,
    ending: { code: 1 },
  });
  expect(await output(commit, "cat built", { approvals: [setupApprovalOf(commit)] })).toMatch(/^twox+$/);
  expect((await prepare(commit, "true", { dispatch: "other" })).prepared).toMatchObject({
    ending: { code: 1 },
  });
});

test("old snapshots and drafts are removed, and the least recently used beyond the limit", async () => {
  const { root, output, installs, mirror } = await installing(FILES, { install: COPY });
  const folder = join(mirror.path, "installs");
  const ageAll = () => {
    for (const name of readdirSync(folder)) utimesSync(join(folder, name), 0, Date.now() / 1000 - 3600);
  };
  for (const version of ["two", "three"]) await output({ "package.json": version }, "true");
  mkdirSync(join(folder, "draft-left-by-a-crash"));
  ageAll();
  await new Snapshots(mirror.path).prune(Infinity);
  expect(readdirSync(folder)).toHaveLength(2);
  await output({ "package.json": "two" }, "true");
  await new Snapshots(mirror.path, 1).prune(Infinity);
  await output({ "package.json": "two" }, "true");
  expect([readdirSync(folder).length, installs()]).toEqual([1, 2]);
  ageAll();
  const config = { dataDir: root, retention: { checkouts: 60_000, mirrors: Infinity } };
  await clearDisk(config, { folders: new Set(), jobs: 0 }, mirror.signal);
  expect(readdirSync(folder)).toEqual([]);
});

test("a registry that the install names may be reached", () => {
  const install = { run: "npm ci --registry https://npm.example.invalid" };
  expect(accessFor({}, { install }).endpoints).toEqual(["https://npm.example.invalid"]);
});
