import { expect, test } from "vitest";
import { parseDestination } from "../../../src/config/destinations.js";
import { registriesIn } from "../../../src/sandbox/network/access.js";
import { HostRefusedError, Router } from "../../../src/sandbox/network/router.js";

// Nothing here is resolved or connected to. The router only judges.
const NAMES = {
  "files.example.com": ["93.184.215.14"],
  "both.example.com": ["10.1.2.3", "93.184.215.14"],
  "git.corp.example": ["10.1.2.3"],
  "home.corp.example": ["127.0.0.1"],
  "mapped.corp.example": ["::ffff:169.254.169.254"],
  "zero.corp.example": ["0.0.0.0"],
  "redis.internal": ["10.9.9.9"],
  localhost: ["127.0.0.1", "::1"],
};

async function judge(address: string, rules: object) {
  const asked: string[] = [];
  const forbidden = ["http://localhost:4180", "redis://:password@redis.internal"];
  const router = new Router({ allow: [], endpoints: [], forbidden, env: {}, ...rules }, async (host) => {
    asked.push(host);
    return NAMES[host] ?? [host];
  });
  const { host, port = 443 } = parseDestination(address)!;
  const verdict = await router.routeTo({ host, port }, true).then(
    ({ addresses, proxy }) => `${addresses.join()}${proxy ? ` via ${proxy.host}` : ""}`,
    (error) => (error instanceof HostRefusedError ? `needs ${error.refused.entry}` : Promise.reject(error)),
  );
  return { verdict, asked };
}

test.each([
  ["Files.Example.COM.", ["files.example.com"], "93.184.215.14"],
  ["files.example.com:80", ["*.example.com"], "93.184.215.14"],
  ["files.example.com:22", ["files.example.com"], "needs files.example.com:22"],
  ["files.example.com", ["files.example.com:22"], "needs files.example.com"],
  ["example.com", ["*.example.com"], "needs example.com"],
  ["notexample.com", ["*.example.com"], "needs notexample.com"],
  ["93.184.215.14", ["files.example.com"], "needs 93.184.215.14"],
  ["both.example.com", ["*.example.com"], "93.184.215.14"],
  ["git.corp.example", ["*.corp.example"], "needs 10.1.2.3"],
  ["git.corp.example", ["*.corp.example", "10.0.0.0/8"], "10.1.2.3"],
  ["git.corp.example", ["*.corp.example", "10.1.2.3:22"], "needs 10.1.2.3"],
  ["git.corp.example", ["10.0.0.0/8"], "needs git.corp.example"],
  ["home.corp.example", ["*.corp.example", "0.0.0.0/0"], "needs 127.0.0.1:443"],
  ["zero.corp.example", ["*.corp.example", "0.0.0.0/0"], "needs 0.0.0.0"],
  ["mapped.corp.example", ["*.corp.example"], "needs 169.254.169.254"],
  ["2130706433:5432", ["127.0.0.1:11434"], "needs 127.0.0.1:5432"],
  ["localhost:11434", ["127.0.0.1:11434"], "127.0.0.1"],
  ["[fd00::1]", ["fd00::/8"], "fd00::1"],
  ["127.0.0.2:4180", ["127.0.0.2:4180"], "needs null"],
  ["home.corp.example:4180", ["home.corp.example:4180", "127.0.0.1:4180"], "needs null"],
  ["10.9.9.9:6379", ["10.0.0.0/8:6379"], "needs null"],
  ["redis.internal:6379", [], "needs null"],
])("%s under %j: %s", async (address, allow, verdict) => {
  expect((await judge(address, { allow })).verdict).toBe(verdict);
});

test("a name that is not listed is never looked up", async () => {
  expect((await judge("the-secret.example.com", {})).asked).toEqual([]);
});

test("a mirror of the operator's may have a private address, but only at its own name and port", async () => {
  const endpoints = ["https://git.corp.example/npm/"];
  expect((await judge("git.corp.example", { endpoints })).verdict).toBe("10.1.2.3");
  expect((await judge("git.corp.example:22", { endpoints })).verdict).toBe("needs git.corp.example:22");
  expect((await judge("10.1.2.3", { endpoints })).verdict).toBe("needs 10.1.2.3");
});

test("the operator's proxy is used unless a host is exempt, and gets no name with a private address", async () => {
  const rules = { allow: ["*.example.com"], env: { HTTPS_PROXY: "proxy.corp:3128" } };
  expect((await judge("files.example.com", rules)).verdict).toBe("93.184.215.14 via proxy.corp:3128");
  expect((await judge("both.example.com", rules)).verdict).toBe("needs 10.1.2.3");
  const env = { ...rules.env, no_proxy: "localhost, .example.com" };
  expect((await judge("files.example.com", { ...rules, env })).verdict).toBe("93.184.215.14");
});

test.each([
  ["npm ci --registry=https://npm.corp/ && curl https://other.example", ["https://npm.corp/"]],
  ["pip install -i https://pypi.corp/simple -r requirements.txt", ["https://pypi.corp/simple"]],
  ["GOPROXY='https://a.corp,https://b.corp|direct'", ["https://a.corp", "https://b.corp"]],
  ["git clone https://git.example.com/tools.git", []],
])("the registries in %s", (text, urls) => {
  expect(registriesIn(text)).toEqual(urls);
});
