import { createHash } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { afterEach, expect, onTestFinished, test, vi } from "vitest";
import { mirrorsIn } from "../../src/git/mirror/mirror.js";
import { findProgram } from "../../src/sandbox/filesystem/paths.js";
import { shell, workplace } from "../sandbox/workplace.js";
import { mirrored } from "./git-fixture.js";

afterEach(() => void vi.unstubAllEnvs());

const ATTRIBUTES = { ".gitattributes": "*.bin filter=lfs diff=lfs merge=lfs -text\n" };
const oidOf = (content: string) => createHash("sha256").update(content).digest("hex");
const pointerTo = (content: string) =>
  `version https://git-lfs.github.com/spec/v1\noid sha256:${oidOf(content)}\nsize ${content.length}\n`;

/** The batch API with basic transfers. */
async function lfsServer(...contents: string[]) {
  const objects = new Map(contents.map((content) => [oidOf(content), content]));
  const authorizations: (string | undefined)[] = [];
  const server = createServer((request, response) => {
    void buffer(request).then((body) => {
      const name = request.url!.split("/").at(-1)!;
      if (request.method === "GET") return response.end(objects.get(name));
      if (request.method === "PUT") return response.end(() => objects.set(name, body.toString()));
      if (name !== "batch") return response.writeHead(404).end();
      authorizations.push(request.headers.authorization);
      const { operation, objects: wanted } = JSON.parse(body.toString());
      const answers = wanted.map(({ oid, size }) =>
        operation === "download" && !objects.has(oid)
          ? { oid, size, error: { code: 404, message: "Object does not exist" } }
          : { oid, size, actions: { [operation]: { href: `${url}/objects/${oid}` } } },
      );
      response.setHeader("content-type", "application/vnd.git-lfs+json");
      return response.end(JSON.stringify({ objects: answers }));
    });
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return { url, objects, authorizations };
}

/** A repository whose git objects are already mirrored, and whose host wants a token. */
async function hosted(url: string, files: Record<string, string>) {
  const repo = await mirrored({ ...ATTRIBUTES, ...files });
  const { base } = await repo.fetch();
  const remote = { url: `${url}/acme/api.git`, authorization: async () => "Basic the-token" };
  const mirror = await mirrorsIn(join(repo.root, "mirrors"))("acme/api", remote, repo.mirror.signal);
  return { ...repo, mirror, base };
}

test("files are real in a checkout, and pointers with their objects uploaded in a commit", async () => {
  const [host, elsewhere] = [await lfsServer("kept\n", "old\n"), await lfsServer()];
  const repo = await hosted(host.url, { "kept.bin": pointerTo("kept\n"), "art/a b.bin": pointerTo("old\n") });
  const { sh, save } = await workplace(repo, repo.base);
  expect(await sh("cat kept.bin; git status --short; grep -rl the-token . || true")).toBe("kept");
  expect(await repo.changes(repo.base, await save())).toEqual({});

  await sh(
    `echo changed > 'art/a b.bin'; echo added > new.bin; git config -f .lfsconfig lfs.url ${elsewhere.url}`,
  );
  const commit = await save();
  expect(Object.keys(await repo.changes(repo.base, commit))).toEqual([
    ".lfsconfig",
    "art/a b.bin",
    "new.bin",
  ]);
  expect(await repo.read(commit, "new.bin")).toBe(pointerTo("added\n"));
  expect([...host.objects.values()].sort()).toEqual(["added\n", "changed\n", "kept\n", "old\n"]);

  await shell(repo.mirror.path, "rm -r lfs.git");
  expect(await (await workplace(repo, repo.base, commit)).sh("cat art/* new.bin")).toBe("changed\nadded");
  expect(new Set(host.authorizations)).toEqual(new Set(["Basic the-token"]));
  expect(elsewhere.authorizations).toEqual([]);
});

test("the base may name another server, which does not get the token", async () => {
  const [host, named] = [await lfsServer(), await lfsServer("kept\n")];
  const repo = await hosted(host.url, {
    "kept.bin": pointerTo("kept\n"),
    ".lfsconfig": `[lfs]\nurl = ${named.url}\n`,
  });
  expect(await (await workplace(repo, repo.base)).sh("cat kept.bin")).toBe("kept");
  expect([host.authorizations, named.authorizations]).toEqual([[], [undefined]]);
});

test("a worker can track new binaries, but cannot hide code behind a pointer or point at nothing", async () => {
  const repo = await hosted((await lfsServer()).url, {});
  const { sh, save } = await workplace(repo, repo.base);
  await sh(String.raw`git lfs track '*.js' '*.psd'; echo 'cheat()' > cart.js; printf 'a\0b' > art.psd`);
  const commit = await save();
  expect(await repo.read(commit, "cart.js")).toBe("cheat()\n");
  expect(await repo.read(commit, "art.psd")).toBe(pointerTo("a\0b"));

  await sh(`printf '${pointerTo("nowhere\n")}' > lost.bin`);
  await expect(save()).rejects.toThrow("objects that do not exist: lost.bin");
});

test("a file with a secret is not uploaded, and stays where the secret scan sees it", async () => {
  const host = await lfsServer();
  const repo = await hosted(host.url, {});
  const { sh, save } = await workplace(repo, repo.base);
  await sh("echo the-service-s-own-key > new.bin");
  expect(await repo.read(await save(), "new.bin")).toBe("the-service-s-own-key\n");
  expect([...host.objects.values()]).toEqual([]);
});

test("a remote that is a path keeps the objects itself", async () => {
  const repo = await mirrored(ATTRIBUTES);
  const { base } = await repo.fetch();
  const { sh, save } = await workplace(repo, base);
  await sh("echo added > new.bin");
  const commit = await save();
  await shell(repo.mirror.path, "rm -r lfs.git");
  expect(await (await workplace(repo, base, commit)).sh("cat new.bin")).toBe("added");
});

test("a machine without git-lfs says so", async () => {
  const repo = await mirrored(ATTRIBUTES);
  const { base } = await repo.fetch();
  await shell(repo.root, `mkdir bin; ln -s ${findProgram("git")} bin/git`);
  vi.stubEnv("PATH", join(repo.root, "bin"));
  await expect(workplace(repo, base)).rejects.toThrow("uses Git LFS, but git-lfs is not installed");
});
