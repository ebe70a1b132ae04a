import { createHash } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { join } from "node:path";
import { execa } from "execa";
import { type Files, writeFiles } from "../../../test/stand-ins/git-remote.js";
import type { Trial } from "../trial.js";

export const TEST =
  "node --test --test-concurrency=1 --test-reporter=junit --test-reporter-destination=report.xml";
const PACKAGES = 100;
const FILES_IN_PACKAGE = 50;
const TEST_FILES = 10;
const TEST_MS = 1000;
const MODULE = `import add from "part0";

export const total = (prices) => prices.reduce(add);

export const dearest = (prices) => Math.max(...prices);

export const average = (prices) => total(prices) / prices.length;
`;

/** Starts a registry on loopback, and returns a project whose lockfile names its packages. */
export async function createProject(dir: string, { closers, sized }: Trial): Promise<Files> {
  const tarballs = new Map<string, Uint8Array>();
  const server = createServer(({ url = "" }, response) => {
    response.writeHead(tarballs.has(url) ? 200 : 404).end(tarballs.get(url));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  closers.add(() => void server.close());
  const address = server.address();
  if (typeof address !== "object" || !address) throw new Error("The registry has no port.");
  const registry = `http://127.0.0.1:${address.port}`;

  const dependencies: Record<string, string> = {};
  const packages: Record<string, object> = { "": { name: "shop", dependencies } };
  for (const name of numbered("part", sized(PACKAGES))) {
    const [path, tarball] = [`/${name}/-/${name}-1.0.0.tgz`, await pack(join(dir, name), name)];
    tarballs.set(path, tarball);
    dependencies[name] = "1.0.0";
    const integrity = `sha512-${createHash("sha512").update(tarball).digest("base64")}`;
    packages[`node_modules/${name}`] = { version: "1.0.0", resolved: registry + path, integrity };
  }
  const modules = numbered("total", TEST_FILES).flatMap((name): [string, string][] => [
    [`src/${name}.mjs`, MODULE],
    [`test/${name}.test.mjs`, testOf(name, sized(TEST_MS))],
  ]);
  return {
    ".gitignore": "node_modules\nreport.xml\n",
    ".npmrc": `registry=${registry}\naudit=false\nfund=false\nupdate-notifier=false\n`,
    "package.json": JSON.stringify({ name: "shop", dependencies }),
    "package-lock.json": JSON.stringify({ name: "shop", lockfileVersion: 3, packages }),
    ...Object.fromEntries(modules),
  };
}

async function pack(folder: string, name: string): Promise<Uint8Array> {
  const padding = numbered("lib/file", FILES_IN_PACKAGE).map((file): [string, string] => [
    `${file}.js`,
    `exports.name = "${name}/${file}";\n`.repeat(100),
  ]);
  await writeFiles(join(folder, "package"), {
    "package.json": JSON.stringify({ name, version: "1.0.0" }),
    "index.js": "module.exports = (one, other) => one + other;\n",
    ...Object.fromEntries(padding),
  });
  const options = { encoding: "buffer", stripFinalNewline: false } as const;
  return (await execa("tar", ["-czf", "-", "-C", folder, "package"], options)).stdout;
}

function testOf(name: string, ms: number): string {
  return `import assert from "node:assert/strict";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { average, dearest, total } from "../src/${name}.mjs";

test("${name} adds prices", async () => {
  await sleep(${ms});
  assert.equal(total([1, 2]), 3);
  assert.equal(dearest([1, 2]), 2);
  assert.equal(average([1, 3]), 2);
});
`;
}

function numbered(prefix: string, count: number): string[] {
  return Array.from({ length: count }, (_, index) => `${prefix}${index}`);
}
