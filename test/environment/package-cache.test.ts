import { randomUUID } from "node:crypto";
import { mkdir } from "node:fs/promises";
import { join } from "node:path";
import { pino } from "pino";
import { expect, test } from "vitest";
import { PackageCache } from "../../src/environment/package-cache.js";
import { mirrored } from "../git/git-fixture.js";
import { shell } from "../sandbox/workplace.js";

const download = (name: string) => `mkdir -p .npm/_cacache; echo ${name} > .npm/_cacache/${name}`;

async function cached(maxBytes?: number) {
  const { root, mirror } = await mirrored({ "a.txt": "a\n" });
  async function newHome() {
    const home = join(root, randomUUID());
    await mkdir(home);
    return home;
  }
  async function setUp(script: string, untouchedBase: string | null, { code = 0, home = "" } = {}) {
    const place = { home: home || (await newHome()), untouchedBase };
    await new PackageCache(mirror, place, maxBytes).around(
      async () => {
        const stdout = await shell(place.home, script);
        return { ending: { kind: "exit", code }, stdout, stdoutCut: false, tail: "", durationMs: 0 };
      },
      pino({ level: "silent" }),
    );
    return place.home;
  }
  /** What the next setup finds. */
  const contents = async () => shell(await setUp("true", null), "grep -r . . --exclude-dir=.config || true");
  return { newHome, setUp, contents };
}

test("only downloads are kept, and only from a good setup on the base in a new home", async () => {
  const { setUp, contents } = await cached();
  const logins = "mkdir .cargo .m2; echo token | tee .npmrc .netrc .cargo/credentials.toml .m2/settings.xml";
  const used = await setUp(
    `${download("good")}; ${logins}; mkdir .cache; ln -s ../.cargo .cache/pip`,
    "first",
  );
  await shell(used, "echo agent > .npm/_cacache/good");
  await setUp("echo change > .npm/_cacache/good", null);
  await setUp(download("lasting"), "second", { home: used });
  await setUp(download("failed"), "second", { code: 1 });
  expect(await contents()).toBe("./.npm/_cacache/good:good");

  await setUp(download("newer"), "second");
  expect((await contents()).split("\n")).toHaveLength(2);
});

test("a link that an agent left in its home is not written through", async () => {
  const { newHome, setUp } = await cached();
  await setUp(download("good"), "first");
  const [home, outside] = [await newHome(), await newHome()];
  await shell(home, `ln -s ${outside} .npm; ln -s ${outside} .config`);
  await setUp("test -f .npm/_cacache/good", null, { home });
  expect(await shell(outside, "ls -A")).toBe("");
});

test("a cache that outgrows its limit starts again", async () => {
  const { setUp, contents } = await cached(100_000);
  await setUp(download("old"), "first");
  await setUp("head -c 200000 /dev/urandom > .npm/_cacache/big", "second");
  await setUp(download("new"), "third");
  expect(await contents()).toBe("./.npm/_cacache/new:new");
});
