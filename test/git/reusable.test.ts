import { execFileSync } from "node:child_process";
import { existsSync, lstatSync, readdirSync, readFileSync, readlinkSync } from "node:fs";
import { mkdtemp, utimes, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { pino } from "pino";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { setUp as setUpRepo } from "../../src/environment/setup.js";
import { type Checkout, copyIndex, createCheckout } from "../../src/git/checkout/checkout.js";
import { ctimeShowsEveryWrite } from "../../src/git/checkout/file-records.js";
import { ReusableCheckout } from "../../src/git/checkout/reusable.js";
import { withEntries, withFiles } from "../../src/git/objects/trees.js";
import { removeTree } from "../../src/sandbox/filesystem/scratch.js";
import { type Files, plainGit, writeFiles } from "../stand-ins/git-remote.js";
import { BRANCH, mirrored } from "./git-fixture.js";

const FILES = {
  "a.txt": "a\n",
  "src/b.txt": "b\n",
  "src/deep/c.txt": "c\n",
  "lib/c.txt": "C\n",
  "lib/x/d": "d\n",
  "lib/é/ü": "u\n",
};
/** On other file systems, every test here checks the fresh checkouts that are made instead. */
const REUSES = ctimeShowsEveryWrite(tmpdir());

/** Every entry's type, mode, link count and content. What git stamps with the time is listed without its content. */
function contentsOf(path: string, name = ""): Record<string, string> {
  const stats = lstatSync(path);
  const mode = stats.mode.toString(8);
  if (stats.isDirectory()) {
    const inside = readdirSync(path).map((entry) => contentsOf(join(path, entry), `${name}/${entry}`));
    return Object.assign({ [name]: mode }, ...inside);
  }
  if (stats.isSymbolicLink()) return { [name]: `-> ${readlinkSync(path)}` };
  const isRead = stats.isFile() && !/\.git\/(index|logs)/.test(name);
  return { [name]: `${mode} ${stats.nlink} ${isRead ? readFileSync(path, "utf8") : ""}` };
}

async function setUp(parent?: string) {
  const repo = await mirrored(FILES);
  const { mirror, root } = repo;
  const { base } = await repo.fetch();
  const outside = join(root, "outside");
  await writeFiles(outside, { "b.txt": "private\n", "deep/c.txt": "private\n", "dep/index.js": "private\n" });
  const untouched = contentsOf(outside);
  const checkouts = new ReusableCheckout(mirror, join(parent ?? root, "checks"));
  const options = { base, branch: BRANCH, baseBranch: "main" };

  return {
    base,
    commit: async (files: Files, links: Record<string, string> = {}) => {
      const entries = new Map<string, string>();
      for (const [path, input] of Object.entries(links))
        entries.set(path, `120000 ${await mirror.line(["hash-object", "-w", "--stdin"], { input })}`);
      return mirror.commit(
        await withEntries(mirror, await withFiles(mirror, base, files), entries),
        [base],
        "x",
      );
    },
    /** Checks out the commit, and compares the result with a fresh checkout. */
    expectClean: async (commit = base, more: { symlinks?: boolean; rehash?: boolean } = {}) => {
      const checkout = await checkouts.checkOut({ ...options, ...more, commit });
      const fresh = join(await mkdtemp(join(root, "fresh-")), "checks");
      await createCheckout(mirror, fresh, { ...options, ...more, commit });
      expect(contentsOf(dirname(checkout.path))).toEqual(contentsOf(fresh));
      expect(await plainGit(checkout.path, "diff-index", "HEAD")).toBe("");
      expect(contentsOf(outside)).toEqual(untouched);
      return checkout;
    },
    run: ({ path, home }: Checkout, script: string) => {
      const env = { PATH: process.env.PATH, HOME: home, OUTSIDE: outside };
      execFileSync("sh", ["-ec", script], { cwd: path, env, stdio: "pipe" });
    },
  };
}

function stampOf({ path }: Checkout, file: string): string {
  const { ino, ctimeNs } = lstatSync(join(path, file), { bigint: true });
  return `${ino} ${ctimeNs}`;
}

test("only the files that differ are written again", async () => {
  const { expectClean, commit, run } = await setUp();
  const first = await expectClean();
  const stamp = stampOf(first, "src/deep/c.txt");
  run(first, "echo report > junit.xml");
  const second = await expectClean(await commit({ "src/b.txt": "new\n", "lib/x/d": null }));
  expect(stampOf(second, "src/deep/c.txt") === stamp).toBe(REUSES);
});

test.each([
  [
    "an edit of the same size with the old mtime",
    "cp -p src/b.txt ~/t; echo X > src/b.txt; touch -r ~/t src/b.txt",
  ],
  ["folders that trade names", "mv src/deep t; mv lib src/deep; mv t lib"],
  ["a folder that is moved away, added to and moved back", "mv src t; echo x > t/deep/new; mv t src"],
  ["a link in a folder's place", 'rm -r src; ln -s "$OUTSIDE" src'],
  ["a link to the folder that it replaced", "mv src ~/src; ln -s ~/src src"],
  ["a link in a file's place", 'ln -sf "$OUTSIDE/b.txt" src/b.txt'],
  ["a link in the checkout's place", 'cd ..; rm -r checkout; ln -s "$OUTSIDE" checkout'],
  ["a link in the home's place", 'rmdir ~; ln -s "$OUTSIDE" ~'],
  ["a hard link to a tracked file", "ln src/deep/c.txt ~/c"],
  ["changed modes", "chmod +x a.txt; chmod 0 src/deep; chmod 555 lib; chmod 1777 ~"],
  [
    "a pipe, and a name that is not UTF-8",
    "mkfifo src/.gitattributes; echo x > \"$(printf 'lib/\\377')\" || :",
  ],
  ["a link in the place of .git", 'rm -rf .git; ln -s "$OUTSIDE" .git'],
  [
    "git settings that run a program",
    `git config core.fsmonitor "touch $OUTSIDE/ran"; git config filter.x.smudge "touch $OUTSIDE/ran"
     echo '* filter=x' > .gitattributes; git update-index --no-fsmonitor --skip-worktree a.txt; rm -f "$OUTSIDE/ran" a.txt`,
  ],
])("nothing is left of %s", async (_, script) => {
  const { expectClean, commit, run } = await setUp();
  const other = await commit({ "src/deep/e.txt": "e\n", "lib/x/d": null });
  run(await expectClean(), script);
  expect(existsSync(join((await expectClean(other)).path, "src/deep/e.txt"))).toBe(true);
});

test("a change of attributes reaches files that did not change", async () => {
  const { expectClean, commit } = await setUp();
  await expectClean();
  const { path } = await expectClean(await commit({ "src/.gitattributes": "*.txt eol=crlf\n" }));
  expect(readFileSync(join(path, "src/deep/c.txt"), "utf8")).toBe("c\r\n");
  await expectClean();
});

test("links become plain files for an auditor, and links again afterwards", async () => {
  const { expectClean, commit } = await setUp();
  const linked = await commit({}, { "src/deep/link": "../b.txt" });
  await expectClean(linked);
  const { path } = await expectClean(linked, { symlinks: false, rehash: true });
  expect(lstatSync(join(path, "src/deep/link")).isFile()).toBe(true);
  await expectClean(linked);
});

test("a rehash finds a kept file whose change no timestamp shows", async () => {
  for (const [name, value] of Object.entries({ COUNT: "1", KEY_0: "core.trustctime", VALUE_0: "false" }))
    vi.stubEnv(`GIT_CONFIG_${name}`, value);
  onTestFinished(() => void vi.unstubAllEnvs());
  const { mirror, root, fetch } = await mirrored(FILES);
  const { base } = await fetch();
  const [directory, index] = [join(root, "checks"), join(root, "index")];
  const options = { commit: base, base, branch: BRANCH };
  const { path } = await createCheckout(mirror, directory, options);
  const file = join(path, "a.txt");
  await utimes(file, 1000, 1000);
  await plainGit(path, "update-index", "--refresh");
  await copyIndex(join(path, ".git/index"), index);
  await writeFile(file, "X\n");
  await utimes(file, 1000, 1000);

  const contents = [];
  for (const rehash of [false, true]) {
    await removeTree(join(path, ".git"));
    await createCheckout(mirror, directory, options, { index, rehash });
    contents.push(readFileSync(file, "utf8"));
  }
  expect(contents).toEqual(["X\n", "a\n"]);
});

test("on tmpfs, every checkout is fresh", async () => {
  const parent = await mkdtemp(join(existsSync("/dev/shm") ? "/dev/shm" : tmpdir(), "cs-git-"));
  onTestFinished(() => removeTree(parent));
  expect(ctimeShowsEveryWrite(parent)).toBe(false);
  const { expectClean } = await setUp(parent);
  const stamp = stampOf(await expectClean(), "src/deep/c.txt");
  expect(stampOf(await expectClean(), "src/deep/c.txt")).not.toBe(stamp);
});

describe("a layer", () => {
  const INSTALL = `mkdir -p modules/dep/lib src/modules ~/store; echo one > ~/store/1; ln ~/store/1 modules/dep/index.js
    echo two > modules/dep/lib/2; ln -s ../../modules/dep src/modules/dep; chmod 555 modules/dep`;

  async function withLayer(install = INSTALL) {
    const world = await setUp();
    let fills = 0;
    async function trial(script: string, { id = "one", commit = world.base } = {}) {
      const checkout = await world.expectClean(commit);
      await checkout.ensureLayer(id, async () => {
        fills += 1;
        world.run(checkout, install);
      });
      const { "/checkout/.git/HEAD": _, ...contents } = contentsOf(dirname(checkout.path));
      world.run(checkout, script);
      return contents;
    }
    return { ...world, trial, fills: () => fills };
  }

  test("is filled once, and loses what runs add to it", async () => {
    const { trial, fills } = await withLayer();
    const first = await trial("mkdir modules/.cache; echo x > modules/dep/lib/planted; echo x > ~/.npmrc");
    expect(await trial("echo x > src/modules/planted")).toEqual(first);
    expect(await trial("true")).toEqual(first);
    expect(await trial("true")).toEqual(first);
    expect(fills()).toBe(REUSES ? 1 : 4);
  });

  test.each([
    "echo TWO > modules/dep/lib/2",
    "echo ONE > ~/store/1",
    "rm modules/dep/lib/2",
    "chmod 777 modules/dep",
    'mv modules ~/moved; ln -s "$OUTSIDE" modules',
    "mv src ~/src; ln -s ~/src src",
  ])("is filled again after `%s`", async (script) => {
    const { trial, fills } = await withLayer();
    await trial("true");
    const first = await trial(script);
    const before = fills();
    expect(await trial("true")).toEqual(first);
    expect(fills()).toBe(before + 1);
  });

  test("is filled again for another id, and where the commit has a file in its way", async () => {
    const { trial, fills, commit } = await withLayer();
    await trial("true");
    await trial("true", { id: "two" });
    const contents = await trial("true", { id: "two", commit: await commit({ "modules/own": "own\n" }) });
    expect(contents["/checkout/modules/own"]).toContain("own");
    expect(fills()).toBe(3);
  });

  test.each(["echo built >> a.txt", "git config core.hooksPath .husky"])(
    "is not kept if its fill runs `%s`",
    async (script) => {
      const { trial, fills } = await withLayer(`${INSTALL}; ${script}`);
      expect(await trial("true")).toEqual(await trial("true"));
      expect(fills()).toBe(2);
    },
  );

  test.each([false, true])(
    "is clean after the overlay of `setupEnv` (needs a clean tree: %s)",
    async (clean) => {
      const { expectClean, run, trial, commit } = await withLayer();
      const first = await trial("true");
      const checkout = await expectClean(await commit({ "src/b.txt": "changed\n" }));
      await checkout.ensureLayer("one", async () => run(checkout, INSTALL));
      const ending = { kind: "exit", code: 0 } as const;
      await setUpRepo(checkout, {
        secrets: { TOKEN: "a-dummy-token" },
        approvals: [],
        needsCleanTree: () => clean,
        installed: { isTrustedFor: async () => true, copyInto: async (other) => run(other, INSTALL) },
        log: pino({ level: "silent" }),
        async run() {
          run(checkout, "echo built > out; echo built > modules/planted; echo x > ~/.npmrc");
          return { ending, stdout: "", stdoutCut: false, tail: "", durationMs: 0 };
        },
      });
      expect(readFileSync(join(checkout.path, "src/b.txt"), "utf8")).toBe("changed\n");
      expect(await trial("true")).toEqual(first);
    },
  );

  test("is not kept if its fill failed, or if something ran before it", async () => {
    const { expectClean, run, trial, fills } = await withLayer();
    await expect(
      (await expectClean()).ensureLayer("one", () => Promise.reject(new Error("no"))),
    ).rejects.toThrow("no");
    const used = await expectClean();
    run(used, "echo x > planted");
    await used.ensureLayer("one", async () => run(used, INSTALL));
    expect(await trial("true")).not.toHaveProperty(["/checkout/planted"]);
    expect(fills()).toBe(1);
  });
});

test.each([1, 2, 3])("random damage and random commits leave a clean checkout (seed %i)", async (seed) => {
  let state = seed;
  function pick<T>(items: T[]): T {
    state = (state * 48_271) % 2_147_483_647;
    return items[state % items.length]!;
  }
  const paths = [...Object.keys(FILES), "src", "src/deep", "lib", "lib/x", "new", "src/new", "lib/x/new"];
  const actions = [
    "echo X > $a",
    "rm -rf $a",
    "mv $a $b",
    "mv $a t; mv $b $a; mv t $b",
    "mv $a t; mv t $a",
    "cp -Rp $a t; rm -rf $a; mv t $a",
    "mkdir -p $a/empty",
    "chmod 700 $a",
    "ln $a $b",
    "mv $a ~",
    "rm -rf $a; ln -s ~ $a",
    "git add --all",
  ];
  const { expectClean, commit, run, base } = await setUp();
  const commits = [
    base,
    await commit({ "lib/x/d": null, "lib/c.txt": null, "src/new/f": "f\n" }),
    await commit({ "src/deep/c.txt": null, "src/deep": "a file\n", "a.txt": "A\n" }),
    await commit({ "lib/x/d": null }, { "lib/x": "../src", new: "a.txt" }),
  ];
  for (let round = 0; round < 12; round += 1) {
    const checkout = await expectClean(pick(commits), { symlinks: pick([true, true, false]) });
    const steps = Array.from({ length: 4 }, () => `a=${pick(paths)} b=${pick(paths)}; ${pick(actions)}`);
    run(checkout, `set +e; ${steps.join("; ")}; true`);
  }
  expect(readdirSync((await expectClean()).home)).toEqual([]);
});
