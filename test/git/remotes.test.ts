import { expect, test } from "vitest";
import { PermanentError } from "../../src/common/errors.js";
import { remoteNamedBy, tokensFor } from "../../src/git/remotes.js";

const hosted = { url: "https://git.example/acme/api.git", authorization: async () => "Basic token" };

test.each([
  ["../lib.git", "https://git.example/acme/lib.git", true],
  ["../../../../evil.example/lib.git", "https://git.example/evil.example/lib.git", true],
  ["git@git.example:acme/lib.git", "https://git.example/acme/lib.git", true],
  ["ssh://git@git.example/acme/lib.git", "https://git.example/acme/lib.git", true],
  ["git@other.example:acme/lib.git", "git@other.example:acme/lib.git", false],
  ["https://git.example.other.example/lib", "https://git.example.other.example/lib", false],
  ["https://git.example@other.example/lib", "https://git.example@other.example/lib", false],
  ["https://git.example:8443/lib", "https://git.example:8443/lib", false],
  ["http://git.example/lib", "http://git.example/lib", false],
])("%s is fetched from %s, with the token: %s", (written, url, hasToken) => {
  const remote = remoteNamedBy(hosted, written);
  expect([remote.url, remote.authorization !== undefined]).toEqual([url, hasToken]);
});

test.each([
  "/srv/private.git",
  "file:///srv/private.git",
  "lib",
  "ext::sh -c true",
  "-u",
  "ssh://-oProxyCommand=x",
])("a repository on the network cannot name %s", (written) =>
  expect(() => remoteNamedBy(hosted, written)).toThrow("will not fetch"),
);

test("relative URLs start at a local or an ssh remote too", () => {
  expect(remoteNamedBy({ url: "/srv/api.git" }, "../lib.git")).toEqual({ url: "/srv/lib.git" });
  expect(remoteNamedBy({ url: "git@host:acme/api" }, "../lib")).toEqual({ url: "git@host:acme/lib" });
  expect(() => remoteNamedBy({ url: "/srv/api.git" }, "ext::sh -c true")).toThrow("will not fetch");
});

test("a submodule gets a token of its own where the App is installed on it", async () => {
  const authorization = tokensFor("acme/api", hosted.url, async (repo) => {
    if (!repo.startsWith("acme/")) throw new PermanentError("The App is not installed there.");
    return repo;
  });
  const paths = ["acme/lib.js.git", "acme/art.git/info/lfs", "public/lib"];
  const tokens = await Promise.all(paths.map((path) => authorization(`https://git.example/${path}`)));
  expect(tokens).toEqual(["acme/lib.js", "acme/art", "acme/api"]);
});
