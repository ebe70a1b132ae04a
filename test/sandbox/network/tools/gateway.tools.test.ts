// The real package managers in sealed runs. Nothing tells them of the gateway but what every run gets.
import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { execa } from "execa";
import { afterAll, afterEach, describe, expect, inject, test, vi } from "vitest";
import { createAuthority } from "../../../../scripts/authority.js";
import { chooseSandbox } from "../../../../src/sandbox/backends/choose.js";
import { findProgram } from "../../../../src/sandbox/filesystem/paths.js";
import { Gateway } from "../../../../src/sandbox/network/gateway.js";
import { inheritedEnvironment } from "../../../../src/sandbox/spawn/variables.js";
import { installation, put, scratch } from "../../runner-fixture.js";
import { buildPages, CONTENT } from "./packages.js";
import { loopbackMirror, upstreamProxy } from "./registry.js";
import { CARGO_WITH_OWN_REGISTRY, type Tool, TOOLS, UNLISTED } from "./tools.js";

const TRUST = [
  "SSL_CERT_FILE",
  "NODE_EXTRA_CA_CERTS",
  "REQUESTS_CA_BUNDLE",
  "CURL_CA_BUNDLE",
  "GIT_SSL_CAINFO",
];

const folder = mkdtempSync(join(tmpdir(), "cs-test-"));
const authority = createAuthority(folder);
const pages = buildPages(folder);
afterAll(() => rmSync(folder, { recursive: true }));
afterEach(() => void vi.unstubAllEnvs());

/** As on a machine behind a proxy, no outside name resolves. */
const gateway = new Gateway(undefined, async (host) => {
  if (host === "127.0.0.1") return [host];
  throw new Error(`${host} has no address`);
});

/** A service behind a proxy that inspects TLS, with the tool on its PATH and a checkout of the tool's project. */
async function sealed({ name, home, files = {}, allow = [] }: Tool, variables: Record<string, string> = {}) {
  await gateway.warmUp();
  const proxy = await upstreamProxy(pages, authority);
  for (const own of Object.keys(inheritedEnvironment()))
    if (/proxy|registry|index|cert|java|maven|goroot/i.test(own)) vi.stubEnv(own, undefined);
  for (const trust of TRUST) vi.stubEnv(trust, authority.file);
  const PATH = [inject("toolFolders")[name] ?? [], process.env.PATH].flat().join(delimiter);
  for (const [key, value] of Object.entries({
    PATH,
    HTTPS_PROXY: proxy.url,
    HTTP_PROXY: proxy.url,
    ...variables,
  }))
    vi.stubEnv(key, value);
  const program = home && findProgram(home.program);
  if (program) vi.stubEnv(home.variable, join(realpathSync(program), "../.."));

  const place = await installation((hidden) => chooseSandbox("bubblewrap", { hidden }), scratch(), {
    gateway,
  });
  for (const [path, text] of Object.entries(files)) put(join(place.cwd, path), text);
  // The machine's own npmrc may name other certificates, which would replace these.
  const trust = name.startsWith("maven")
    ? await javaTrust(place.home)
    : { npm_config_cafile: authority.file };
  const refused = new Set<string>();
  const network = { open: false, allow, endpoints: [], onRefused: ({ host }) => refused.add(host) };
  const sh = (script: string, env = {}) =>
    place.sh(script, { network, env: { ...trust, ...env }, deadlineMs: 100_000 });
  return { sh, asked: proxy.asked, refused };
}

/** Java reads none of the variables for certificates. */
async function javaTrust(home: string) {
  const [store, password] = [join(home, "trust.p12"), "throwaway"];
  await execa("keytool", [
    "-importcert",
    "-noprompt",
    "-file",
    authority.file,
    "-keystore",
    store,
    "-storepass",
    password,
  ]);
  return { MAVEN_OPTS: `-Djavax.net.ssl.trustStore=${store} -Djavax.net.ssl.trustStorePassword=${password}` };
}

describe.each(TOOLS)("$name", (tool) => {
  test("installs from its usual hosts", async () => {
    const { sh, asked, refused } = await sealed(tool);
    const { ending, stdout, tail } = await sh(tool.install);
    expect(ending, tail).toEqual({ kind: "exit", code: 0 });
    expect(stdout).toContain(CONTENT);
    expect([[...asked].toSorted(), [...refused]]).toEqual([tool.hosts, []]);
  });

  test("fails for a host that is not allowed, and the service knows which", async () => {
    const { sh, asked } = await sealed(tool);
    const { ending, tail, networkTrouble } = await sh(tool.stray);
    expect(ending, tail).toMatchObject({ kind: "exit" });
    expect(tail).toContain(tool.refusal);
    expect(networkTrouble).toContain(`allow: ["${UNLISTED}"]`);
    expect(asked).not.toContain(UNLISTED);
  });
});

test.each(TOOLS.filter(({ mirror }) => mirror))(
  "$name installs from a mirror on the loopback that the service's variable names",
  async (tool) => {
    const { sh, asked, refused } = await sealed(tool, tool.mirror?.(await loopbackMirror(pages, authority)));
    const { stdout, tail } = await sh(tool.install);
    expect(stdout, tail).toContain(CONTENT);
    expect([...asked, ...refused]).toEqual([]);
  },
);

test("cargo installs from a registry on the loopback that the run's variable names", async () => {
  const { sh, asked } = await sealed(CARGO_WITH_OWN_REGISTRY);
  const index = `sparse+${await loopbackMirror(pages, authority)}/`;
  const { stdout, tail } = await sh(CARGO_WITH_OWN_REGISTRY.install, { CARGO_REGISTRIES_CORP_INDEX: index });
  expect(stdout, tail).toContain(CONTENT);
  expect([...asked]).toEqual([]);
});
