import { createHash, randomBytes } from "node:crypto";
import { connect, createServer } from "node:net";
import { join } from "node:path";
import { afterEach, expect, test, vi } from "vitest";
import type { RefusedHost } from "../../../src/dispatch/model/refused-hosts.js";
import { chooseSandbox } from "../../../src/sandbox/backends/choose.js";
import { Gateway } from "../../../src/sandbox/network/gateway.js";
import { installation, put, scratch } from "../runner-fixture.js";
import { httpServer, listening } from "./servers.js";

afterEach(() => void vi.unstubAllEnvs());

/** Through the proxy, although the variables exempt the loopback. */
const PROXIED = "curl -s --noproxy ''";

async function sealed(allow: string[] = [], gateway = new Gateway()) {
  const place = await installation((hidden) => chooseSandbox("bubblewrap", { hidden }), scratch(), {
    gateway,
  });
  const refused: RefusedHost[] = [];
  const network = { open: false, allow, endpoints: [], onRefused: (host) => refused.push(host) };
  return { ...place, refused, sh: (script: string, more = {}) => place.sh(script, { network, ...more }) };
}

test("two runs bind the same port, which is not the host's", async () => {
  const { port } = await httpServer();
  const [one, other] = await Promise.all([sealed(), sealed()]);
  const serve = `node -e 'require("net").createServer().listen(${port}, "127.0.0.1", () => {
    console.log("bound"); setInterval(() => require("fs").existsSync("go") && process.exit(), 20) })'`;
  let bound = 0;
  const onLine = () => ++bound === 2 && [one, other].forEach(({ cwd }) => put(join(cwd, "go"), ""));
  const results = await Promise.all([one.sh(serve, { onLine }), other.sh(serve, { onLine })]);
  expect(results.map(({ stdout }) => stdout)).toEqual(["bound\n", "bound\n"]);
});

test("an allowed loopback port is at its own address, for a client that knows no proxy", async () => {
  const digest = createServer({ allowHalfOpen: true }, (socket) => {
    const hash = createHash("sha256");
    socket.on("data", (chunk) => hash.update(chunk)).on("end", () => socket.end(hash.digest("hex")));
  });
  const [allowed, other] = await Promise.all([listening(digest), httpServer()]);
  const { sh, cwd } = await sealed([`localhost:${allowed.port}`]);
  const data = randomBytes(3_000_000).toString("hex");
  put(join(cwd, "data"), data);
  const send = `node -e 'process.stdin.pipe(require("net").connect(${allowed.port}, "127.0.0.1")).pipe(process.stdout)'`;

  const { stdout, networkTrouble } = await sh(`${send} < data; curl -s ${other.url}`);
  expect(stdout).toBe(createHash("sha256").update(data).digest("hex"));
  expect(networkTrouble).toMatch(/a loopback port that was closed.*`services`.*`network.allow`/);
});

test("a refusal names the host and the line that allows it, to the run and to the service", async () => {
  const { address, url } = await httpServer();
  const { sh, refused } = await sealed();
  const { stdout, networkTrouble } = await sh(
    `curl -s http://files.example.invalid/a; ${PROXIED} ${url}; curl -si https://git.example.invalid:8443`,
  );
  expect(stdout).toContain('network: { allow: ["files.example.invalid"] }');
  expect(stdout).toContain("403 Countersign does not let this run reach git.example.invalid:8443");
  const hosts = ["files.example.invalid", address, "git.example.invalid:8443"];
  expect(refused).toEqual(hosts.map((host) => ({ host, entry: host })));
  expect(networkTrouble).toContain(`allow: ["${hosts.join('", "')}"]`);
});

test("a secret in the name of a host is not passed on", async () => {
  const gateway = new Gateway(() => ({ urls: [], secrets: ["SeCrEt-4711"] }));
  const { sh, refused } = await sealed([], gateway);
  await sh("curl -s http://SeCrEt-4711.example.invalid; curl -s https://a.SeCrEt-4711.example.invalid");
  expect(refused).toHaveLength(2);
  expect(JSON.stringify(refused)).not.toMatch(/secret-4711/i);
});

test("a run that fails after going round the proxy is told so, and one that succeeds is not", async () => {
  const { sh } = await sealed();
  const lookUp = "getent hosts files.example.invalid";
  expect((await sh(lookUp)).networkTrouble).toContain("without the proxy");
  expect((await sh(`${lookUp}; true`)).networkTrouble).toBeUndefined();
  expect((await sh("false")).networkTrouble).toBeUndefined();
});

test("the service and its Redis are out of reach, even if the config lists them", async () => {
  const [service, redis] = await Promise.all([httpServer(), httpServer()]);
  const gateway = new Gateway(() => ({
    urls: [`http://localhost:${service.port}`, `redis://${redis.address}`],
    secrets: [],
  }));
  const { sh, refused } = await sealed([service.address, `localhost:${redis.port}`], gateway);
  const tries = [service.url, redis.url].flatMap((url) =>
    ["curl -s", PROXIED, `${PROXIED} --proxytunnel`].map((curl) => `${curl} ${url}`),
  );
  expect((await sh(tries.join("; "))).stdout).not.toContain("hello");
  expect(refused.map(({ entry }) => entry)).toEqual(tries.map(() => null));
});

test("the operator's proxy is used for what is allowed, and the run does not get its password", async () => {
  const site = await httpServer();
  const asked: string[] = [];
  const proxy = await httpServer(({ url, headers }, response) => {
    asked.push(`${url} ${headers.host} ${headers["proxy-authorization"]}`);
    response.end("proxied ");
  });
  proxy.server.on("connect", ({ url, headers }, client) => {
    asked.push(`${url} ${headers["proxy-authorization"]}`);
    client.write("HTTP/1.1 200 OK\r\n\r\n");
    client.pipe(connect(site.port, "127.0.0.1")).pipe(client);
  });
  for (const name of ["http_proxy", "https_proxy"]) vi.stubEnv(name, `http://me:p%40ssword@${proxy.address}`);
  const { sh } = await sealed(["*.example.invalid"]);

  const { stdout } = await sh(`curl -s -H 'Host: other.invalid' http://a.example.invalid/x
    curl -s --proxytunnel http://b.example.invalid; curl -sf http://other.invalid; env | grep ssword`);
  expect(stdout).toBe("proxied hello");
  const login = `Basic ${Buffer.from("me:p@ssword").toString("base64")}`;
  expect(asked).toEqual([
    `http://a.example.invalid/x a.example.invalid ${login}`,
    `b.example.invalid:80 ${login}`,
  ]);
});

test("a mirror is allowed if a variable names it, or the operator's own npm uses it", async () => {
  const [own, named] = await Promise.all([httpServer(), httpServer()]);
  vi.stubEnv("npm_config_userconfig", put(join(scratch(), "npmrc"), `@acme:registry=${own.url}/npm/\n`));
  const { sh } = await sealed();
  const env = { PIP_EXTRA_INDEX_URL: `${named.url}/simple` };
  expect((await sh(`curl -s ${own.url} ${named.url}`, { env })).stdout).toBe("hellohello");
  expect((await sh(`curl -s ${named.url}`, { env: { SEARCH_INDEX_URL: named.url } })).stdout).toBe("");
});

test("a run does not inherit the channel to the service, and its connections end with it", async () => {
  const closed = vi.fn<() => void>();
  const { address, port } = await listening(
    createServer((socket) => socket.on("close", closed).resume().write("hi")),
  );
  const { sh } = await sealed([address]);
  const { stdout } =
    await sh(`for fd in 2 3; do test -e /proc/$$/fd/$fd && echo $fd; done; env | grep NODE_CHANNEL
    node -e 'require("net").connect(${port}, "127.0.0.1").on("data", () => require("fs").writeFileSync("up", ""))' &
    until [ -e up ]; do sleep 0.02; done`);
  expect(stdout).toBe("2\n");
  await expect.poll(() => closed.mock.calls.length, { timeout: 30_000 }).toBe(1);
});

test("one connection with many requests on it gets no more than a run's share of the service's", async () => {
  let open = 0;
  const { server, port, address } = await listening(
    createServer((socket) => socket.on("error", () => {}).resume()),
  );
  server.on("connection", () => (open += 1));
  const { sh, cwd } = await sealed([address]);
  put(join(cwd, "requests"), `GET http://127.0.0.1:${port}/ HTTP/1.1\r\nHost: x\r\n\r\n`.repeat(700));
  const send = `require("net").connect(61080, "127.0.0.1").write(require("fs").readFileSync("requests"))`;
  const running = sh(`node -e '${send}' & until [ -e go ]; do sleep 0.02; done`);
  await expect.poll(() => open, { timeout: 30_000 }).toBeGreaterThanOrEqual(500);
  put(join(cwd, "go"), "");
  await running;
  expect(open).toBe(500);
});

test("an allowed host that cannot be found is named", async () => {
  const gateway = new Gateway(undefined, () => Promise.reject(new Error("no such name")));
  const { sh } = await sealed(["files.example.invalid"], gateway);
  const { networkTrouble } = await sh("curl -sf https://files.example.invalid");
  expect(networkTrouble).toContain("files.example.invalid is allowed, but");
});
