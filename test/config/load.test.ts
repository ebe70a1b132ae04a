import { generateKeyPairSync } from "node:crypto";
import { dirname, join } from "node:path";
import { describe, expect, test } from "vitest";
import { unpricedAgents } from "../../src/config/validation/agents.js";
import { loadConfig } from "../../src/service/config.js";
import { folderWith, refusalOf } from "./folder.js";

const AGENT = "agents: { sonnet: { kind: claude } }\n";

async function load(yaml: string | Buffer, environment = {}, files = {}, use = {}) {
  const dir = await folderWith({ "countersign.yaml": yaml, ...files });
  return loadConfig(join(dir, "countersign.yaml"), environment, use);
}

test("one agent is a whole config", async () => {
  const config = await load(AGENT);
  expect(config).toEqual({
    platformKeys: ["github", "gitea", "linear"],
    file: config.file,
    templates: config.templates,
    roles: config.roles,
    resolvedWorkflows: config.resolvedWorkflows,
    inheritedKeys: { sonnet: [] },
    secretFiles: [config.file, join(dirname(config.file), ".env")],
    network: { allow: [] },
    workflows: {},
    schedules: {},
    server: { host: "127.0.0.1", port: 4180 },
    dataDir: join(dirname(config.file), ".countersign"),
    repos: {},
    agents: { sonnet: { kind: "claude", args: [], env: {}, mounts: [], mcp: {} } },
    tiers: {},
    tier: "medium",
    tierUp: false,
    budgets: { dispatch: {}, day: {} },
    retention: {
      dispatches: 7_776_000_000,
      transcripts: 1_209_600_000,
      checkouts: 604_800_000,
      mirrors: 2_592_000_000,
    },
    limits: {
      debounce: 30_000,
      progress: 30_000,
      heartbeat: 600_000,
      evidence: 600_000,
      followUps: 5,
      runsPerHour: 30,
      commentsPerHour: 40,
      freeDiskMb: 200,
      mergeDelay: 300_000,
      memory: 8e9,
      disk: 20e9,
      reworks: 2,
      concurrency: 2,
      checks: 1,
      retryDelay: 10_000,
      run: 3_600_000,
      silence: 600_000,
      lease: 15_000,
      sweep: 300_000,
    },
    sandbox: "auto",
    notify: [],
    people: {},
    secrets: [],
  });
});

test("empty keys are absent, and text that looks like a number stays as written", async () => {
  const config = await load(`${AGENT}
server:
  publicUrl:
limits:
github: { webhookSecret: 0123, token: 1e3 }
repos:
  acme/web:
  acme/api:
    url:
    base: 1.10
    env: { CI: true, EMPTY: "" }
    checks:
      test: { run: npm test, junit: report.xml, cwd: ./web/ }
      lint: true
notify:
  - { kind: slack, url: "https://example.com/hook" }
`);
  expect(config.server.publicUrl).toBeUndefined();
  expect(config.github).toMatchObject({ webhookSecret: "0123", token: "1e3", label: "countersign" });
  expect(config.repos["acme/web"]).toMatchObject({ checks: {}, linear: { teams: [] } });
  expect(config.repos["acme/api"]).toMatchObject({
    url: undefined,
    base: "1.10",
    env: { CI: "true", EMPTY: "" },
  });
  expect(Object.entries(config.repos["acme/api"]!.checks)).toEqual([
    ["test", { run: "npm test", junit: ["report.xml"], cwd: "web" }],
    ["lint", { run: "true", cwd: "." }],
  ]);
  expect(config.notify[0]?.on).toEqual(["stuck", "waiting"]);
});

test("anchors and merge keys work", async () => {
  const config = await load(`${AGENT}repos:\n  a: &a { url: /a, setup: make }\n  b: { <<: *a, url: /b }`);
  expect(config.repos.b).toMatchObject({ url: "/b", setup: "make" });
});

test.each(["utf8", "utf16le"] as const)("reads %s with a byte order mark and CRLF", async (encoding) => {
  const save = (text) => Buffer.from(`\ufeff${text}`.replaceAll("\n", "\r\n"), encoding);
  const yaml = `${AGENT}repos:\n  a:\n    url: \${URL}\n    setup: |\n      one\n      two\n`;
  const config = await load(save(yaml), {}, { ".env": save("URL=/a\n") });
  expect(config.repos.a).toMatchObject({ url: "/a", setup: "one\ntwo" });
});

test("variables come from the environment, then .env, and stay text", async () => {
  const hostile = "a: [b # ${PORT} $&\nredis: x";
  const config = await load(
    `${AGENT}
server:
  port: \${PORT}
  token: \${TOKEN}
repos:
  a:
    url: /a
    setup: echo \${HOME} $\${
    teardown: echo \${HOME}
    env: { LITERAL: "$\${PORT}" }
    checks: { one: "echo \${HOME}", two: { run: "echo \${HOME}", cwd: "\${DIR}" } }
`,
    { TOKEN: hostile, PORT: undefined },
    { ".env": "PORT=8080\nTOKEN=overridden\nDIR=web" },
  );
  expect(config.server).toMatchObject({ port: 8080, token: hostile });
  expect(config.repos.a).toMatchObject({
    setup: "echo ${HOME} $${",
    teardown: "echo ${HOME}",
    env: { LITERAL: "${PORT}" },
    checks: { one: { run: "echo ${HOME}" }, two: { run: "echo ${HOME}", cwd: "web" } },
  });
});

test("relative paths start at the file", async () => {
  const config = await load(
    `
prompts: mine.yaml
sandbox: { wrapper: [./jail, --] }
agents: { mine: { kind: command, command: [node, ../agent.js, src/x], mounts: [tools] } }
repos:
  path: { url: ./origin.git, mounts: [cache] }
  ssh: { url: "git@example.com:acme/api.git" }
`,
    {},
    { tools: "", cache: "", "mine.yaml": "" },
  );
  const at = (path) => join(dirname(config.file), path);
  expect(config).toMatchObject({
    prompts: at("mine.yaml"),
    sandbox: { wrapper: [at("jail"), "--"] },
    agents: { mine: { command: ["node", at("../agent.js"), "src/x"], mounts: [at("tools")] } },
    repos: {
      path: { url: at("origin.git"), mounts: [at("cache")] },
      ssh: { url: "git@example.com:acme/api.git" },
    },
  });
});

test("the audit's keys have defaults, and can be set", async () => {
  const config = await load(`
agents: { one: { kind: claude }, two: { kind: claude } }
worker: one
auditor: { panel: [two, one] }
repos:
  plain: { url: /a }
  strict:
    url: /b
    protect: migrations/**
    approval: highlight
    checks: { slow: { run: x, proof: false }, odd: { run: x, proof: true } }
`);
  expect(config.auditor).toEqual({ panel: ["two", "one"] });
  expect(config.repos.plain).toMatchObject({ protect: [], approval: "wait" });
  expect(config.repos.strict).toMatchObject({
    protect: ["migrations/**"],
    approval: "highlight",
    checks: { slow: { proof: false }, odd: { proof: true } },
  });
});

test("lists, tiers, limits, budgets and prices can be set", async () => {
  const config = await load(`
agents:
  one: { kind: claude, concurrency: 3 }
  two: { kind: claude, prices: { input: 1.25, output: 10 } }
worker: [one, two]
auditor: { panel: [[two, one], one] }
tiers: { large: { worker: two, model: big, labels: epic, estimate: 5 } }
tierUp: true
budgets: { dispatch: { usd: 2.50 }, day: { tokens: 1000000 } }
repos:
  a: { url: /a, worker: two, auditor: [one], tier: small, tierUp: false, concurrency: 1, tiers: { small: { model: tiny } } }
`);
  expect(config).toMatchObject({
    agents: { one: { concurrency: 3 }, two: { prices: { input: 1.25, output: 10 } } },
    worker: ["one", "two"],
    auditor: { panel: [["two", "one"], "one"] },
    tiers: { large: { worker: "two", model: "big", labels: ["epic"], estimate: 5 } },
    tierUp: true,
    budgets: { dispatch: { usd: 2.5 }, day: { tokens: 1_000_000 } },
  });
  expect(unpricedAgents(config)).toEqual([]);
  const agents = { ...config.agents, one: { ...config.agents.one, kind: "codex" } };
  expect(unpricedAgents({ ...config, agents } as typeof config)).toEqual(["one"]);
  expect(config.repos.a).toMatchObject({
    worker: "two",
    auditor: ["one"],
    tier: "small",
    tierUp: false,
    concurrency: 1,
    tiers: { small: { model: "tiny" } },
  });
});

describe("loading for a local command", () => {
  const loadLocally = (yaml: string) => load(AGENT + yaml, {}, {}, { local: true });

  test("needs neither the service's variables nor a place to clone from", async () => {
    const yaml = 'redis: ${URL}\ngithub: { token: "${TOKEN}" }\nrepos: { a: { checks: { test: make } } }';
    const config = await loadLocally(yaml);
    expect([config.redis, config.github]).toEqual([undefined, undefined]);
    expect(config.repos.a?.checks.test?.run).toBe("make");
    expect(await refusalOf(load(AGENT + yaml))).toContain("The variable TOKEN is not set.");
  });

  test.each([
    ["auditor: opus", "3: auditor: No agent has this name."],
    ["repos: { a: { checks: { setup: make } } }", "3: repos.a.checks.setup: This name is reserved"],
  ])("still refuses %j, on its own line", async (yaml, expected) => {
    expect(await refusalOf(loadLocally(`redis: \${URL}\n${yaml}`))).toContain(`countersign.yaml:${expected}`);
  });
});

test("the model key that the service was started with is a secret too", async () => {
  const config = await load(AGENT, { ANTHROPIC_API_KEY: "dummy", ANTHROPIC_BASE_URL: "http://localhost" });
  expect(config.secrets).toEqual(["dummy"]);
});

describe("an App's private key", () => {
  const { privateKey } = generateKeyPairSync("rsa", { modulusLength: 1024 });
  const pem = privateKey.export({ type: "pkcs1", format: "pem" }).toString().trim();
  const yaml = `${AGENT}repos: { a/b: }\ngithub: { webhookSecret: s, app: { id: 7, privateKey: "\${K}" } }`;

  test.each([
    ["PEM text", pem],
    ["PEM text with literal \\n", pem.replaceAll("\n", "\\n")],
    ["a path", "app.pem"],
  ])("may be %s", async (_name, K) => {
    const config = await load(yaml, { K }, { "app.pem": pem });
    expect(config.github?.app).toEqual({ id: 7, privateKey: pem });
    expect(config.secrets).toContain(pem);
  });

  test.each([
    ["cut short", pem.slice(0, 200), "not an RSA private key"],
    ["in base64", btoa(pem), "neither PEM text nor a file"],
  ])("is refused, unquoted, when %s", async (_name, K, cause) => {
    const message = await refusalOf(load(yaml, { K }));
    expect(message).toContain(`countersign.yaml:3: github.app.privateKey: This is ${cause}`);
    expect(message).not.toContain(K.slice(40, 60));
  });
});

test("lists every credential, and nothing else", async () => {
  const config = await load(
    `
server: { token: s1 }
redis: redis://:s%402@localhost
github: { webhookSecret: s3, token: s4 }
linear: { webhookSecret: s5, oauth: { clientId: public, clientSecret: s6 } }
repos:
  a:
    url: https://user:s7@example.com/a.git
    linear: { teams: ENG }
    setupEnv: { NPM_TOKEN: s8, HEADER: "Bearer \${MY_SECRET}" }
    env: { GIT_AUTHOR_NAME: public, KEY_FILE: public, DATABASE_URL: "postgres://u:s10@db/x" }
agents: { a: { kind: claude, env: { ANTHROPIC_API_KEY: s11 } } }
notify: [{ kind: webhook, url: "https://example.com/s12", secret: s13 }]
`,
    { MY_SECRET: "s9", UNUSED_TOKEN: "unused" },
  );
  const plain = [1, 3, 4, 5, 6, 7, 8, 9, 10, 11, 13].map((n) => `s${n}`);
  expect(new Set(config.secrets)).toEqual(new Set([...plain, "s@2", "s%402", "https://example.com/s12"]));
});

describe("refuses", () => {
  const repo = (keys) => `repos: { a: { url: /a, ${keys} } }`;

  test.each([
    ["server:\n  prot: 80", '3: server.prot: Unknown key. Did you mean "port"?'],
    ["data_dir:", '2: data_dir: Unknown key. Did you mean "dataDir"?'],
    ["server: { colour: red }", "2: server.colour: Unknown key. Use one of: host, port, publicUrl, token."],
    ["server:\n  port: ${PORT}", "3: server.port: The variable PORT is not set."],
    ["server:\n  port: ${PORT:-80}", "3: server.port: Write a variable as ${NAME}, with no default."],
    ["server: { token: $TOKEN }", "2: server.token: This looks like a variable without its braces."],
    ["redis: ${EMPTY}", "2: redis: This is empty."],
    ["server: { port: 70000 }", "2: server.port: Write a whole number from 0 to 65535."],
    ["worker: sonet", '2: worker: No agent has this name. Did you mean "sonnet"?'],
    ["examiner: [sonnet, opus]", "2: examiner: No agent has this name."],
    [repo("examiner: opus"), "2: repos.a.examiner: No agent has this name."],
    ["auditor: constructor", "2: auditor: No agent has this name. Use one of: sonnet."],
    ["limits: { run: 60 }", "2: limits.run: Write a duration as a number and one unit"],
    ["limits: { lease: 0s }", "2: limits.lease: Write a duration above zero."],
    ["limits: { run: 9999h }", "2: limits.run: Write a duration of at most 576h."],
    ["github: { app: { id: 1 } }", "2: github.app.privateKey: This is required."],
    ["repos: { a/b: }\ngithub: { webhookSecret: s }", "3: github: There are no credentials."],
    [
      "repos: { a/b: }\ngithub:\n  webhookSecret: s\n  token: t\n  app: { id: 1, privateKey: k }",
      "6: github.app: Both `token` and `app` are set.",
    ],
    ["github: { webhookSecret: s, token: t }", "2: github: No GitHub issue can reach a repo."],
    ["linear: { webhookSecret: s, apiKey: k }", "2: linear: No Linear issue can reach a repo."],
    ["repos:\n  acme/api:", "3: repos.acme/api: There is nowhere to clone this from."],
    ["repos: { ../a: { url: /a } }", "2: repos.../a: Name it like acme/api."],
    ["repos: { a: { url: /a }, A: { url: /a } }", "2: repos.A: This differs from a only in case."],
    ["limits:\n  run: 1m\n  run: 2m", "4: limits.run: This key is already on line 3."],
    ["server:\n\tport: 1", "3: This is not valid YAML. Indent with spaces"],
    ["server: { port: ${PORT} }", "2: This is not valid YAML. Inside { } or [ ], put a variable in quotes"],
    ["server: &a { host: *a }", "2: server.host: No finished anchor comes before this alias."],
    ["tiers: { lagre: {} }", '2: tiers.lagre: Unknown key. Did you mean "large"?'],
    ["tiers: { large: { worker: opus } }", "2: tiers.large.worker: No agent has this name."],
    [
      repo("tiers: { small: { auditor: [opus] } }"),
      "2: repos.a.tiers.small.auditor: No agent has this name.",
    ],
    [repo("worker: opus"), "2: repos.a.worker: No agent has this name."],
    [repo("concurrency: 0"), "2: repos.a.concurrency: Write a whole number"],
    ["tiers: { small: { estimate: 9 }, large: { estimate: 1 } }", "2: tiers.large.estimate: Write a higher"],
    [
      "tiers: { small: { labels: a }, large: { labels: a } }",
      '2: tiers.large.labels: "a" is a label of small',
    ],
    ["budgets: { dispatch: 10 }", "2: budgets.dispatch: Write { usd: 10 }"],
    ["tier: huge", "2: tier: Unknown value."],
    ["budgets: { day: { usd: $10 } }", "2: budgets.day.usd: Write a plain number"],
    ["budgets: { day: { usd: -1 } }", "2: budgets.day.usd: Write a plain number"],
    ["budgets: { dispatch: { tokens: 1.5 } }", "2: budgets.dispatch.tokens: Write a whole number"],
    ["budgets: { week: {} }", "2: budgets.week: Unknown key."],
    ["workflows: { mine: {} }", "2: workflows.mine: Add its `steps`."],
    [repo("approval: never"), "2: repos.a.approval: Unknown value."],
    [repo("checks: { t: { run: x, proof: no } }"), "2: repos.a.checks.t.proof: Write true or false."],
    [
      repo("checks: { setup: make }"),
      "2: repos.a.checks.setup: This name is reserved for the repo's `setup`",
    ],
    ["worker: []", "2: worker: This list is empty. Name at least one agent."],
    ["worker: [sonnet, sonet]", '2: worker: No agent has this name. Did you mean "sonnet"?'],
    ["worker: { panel: [sonnet] }", "2: worker: Name an agent, or write a list of them."],
    ["auditor: { all: [sonnet] }", "2: auditor: Name an agent, write a list of them, or write { panel"],
    ["auditor: { panel: [] }", "2: auditor.panel: This list is empty. Name at least one agent."],
    ["auditor: { panel: [sonnet, sonet] }", '2: auditor: No agent has this name. Did you mean "sonnet"?'],
    [repo("base: --force"), "2: repos.a.base: Git does not allow this"],
    [repo("checks: { t: { run: x, cwd: a/../.. } }"), "2: repos.a.checks.t.cwd: Write a relative path"],
    [repo("checks: { t: { run: x, cwd: /etc } }"), "2: repos.a.checks.t.cwd: Write a relative path"],
    [repo("checks: { t: { run: x, cdw: a } }"), '2: repos.a.checks.t.cdw: Unknown key. Did you mean "cwd"?'],
    [repo("checks: { 1: x }"), "2: repos.a.checks.1: Start the name with a letter"],
    [repo("checks: { __proto__: x }"), "2: repos.a.checks.__proto__: This name is reserved."],
    [repo("checks: { lint: }"), "2: repos.a.checks.lint: Write a shell command"],
    ["sandbox: false", "2: sandbox: Write auto, bubblewrap, off or"],
    ["notify:\n  - { kind: slak }", '3: notify[0].kind: This kind is unknown. Did you mean "slack"?'],
    [
      "notify:\n  - { kind: slack, url: 'http://a', on: [stuk] }",
      '3: notify[0].on[0]: Unknown value. Did you mean "stuck"?',
    ],
    [
      "notify: [{ kind: webhook, url: 'http://a', secret: whsec_! }]",
      "2: notify[0].secret: What follows whsec_",
    ],
  ])("%j", async (yaml, expected) => {
    const message = await refusalOf(load(AGENT + yaml, { EMPTY: "" }));
    expect(message.split("\n")).toEqual([expect.stringContaining(`countersign.yaml:${expected}`)]);
  });

  test.each([
    ["", "1: agents: Add an agent"],
    ["agents: { a: { kind: codx } }", '1: agents.a.kind: This kind is unknown. Did you mean "codex"?'],
    ["agents: { a: { kind: claude, prices: { input: 3 } } }", "1: agents.a.prices.output: This is required."],
    ["agents: { a: { kind: command, command: ./a.sh } }", "1: agents.a.command: Write the program and"],
    ["agents: { a: { kind: claude }, b: { kind: claude } }\nworker: a", "1: auditor: This is required when"],
  ])("%j", async (yaml, expected) => {
    expect(await refusalOf(load(yaml))).toContain(`countersign.yaml:${expected}`);
  });

  test("each mount that does not exist", async () => {
    const yaml = `agents: { a: { kind: claude, mounts: tols } }
repos:
  a:
    url: /a
    mounts:
      - tools
      - cache`;
    const message = await refusalOf(load(yaml, {}, { tools: "" }));
    expect(message.split("\n")).toEqual([
      expect.stringMatching(/^countersign.yaml:1: agents.a.mounts\[0]: \/.*\/tols does not exist. Create it/),
      expect.stringMatching(/^countersign.yaml:7: repos.a.mounts\[1]: \/.*\/cache does not exist. Create it/),
    ]);
  });

  test("several problems at once, in the order of the file", async () => {
    const message = await refusalOf(load(`${AGENT}limits: { run: soon }\nredis: \${URL}\nwroker: sonnet`));
    expect(message.match(/(?<=yaml:)\d/g)).toEqual(["2", "3", "4"]);
  });

  test.each([
    "server: { token:hunter2 }",
    "server: { token: !hunter2 }",
    "server: { token: *hunter2 }",
    "server:\n  token: |hunter2",
    "server: { token: [hunter2] }",
    "redis: http://:hunter2@localhost",
    "notify: [{ kind: slack, url: hunter2 }]",
    "notify: [{ kind: slack, url: 'https://a:hunter2@example.com' }]",
  ])("%j without quoting the secret", async (yaml) => {
    expect(await refusalOf(load(AGENT + yaml))).not.toContain("hunter2");
  });

  test("a file that is missing", async () => {
    const file = join(await folderWith({}), "gone.yaml");
    expect(await refusalOf(loadConfig(file, {}))).toMatch(/^gone.yaml does not exist/);
  });
});

test.each([
  ["network: { allow: [https://files.example.com/] }", "network.allow[0]", "not a URL"],
  ['network: { allow: "*" }', "network.allow", "network: open"],
  ["network: { allow: [localhost] }", "network.allow[0]", "Name one port"],
  ["network: { allow: [127.0.0.1:80] }", "network.allow[0]", "below 1024"],
  ["network: { allow: [10.0.0.0/40] }", "network.allow[0]", "Write a host such as"],
  ["network: { allow: [5432] }", "network.allow[0]", "needs its host"],
  ["network: false", "network", "Write open, or"],
  ["limits: { memory: 8 }", "limits.memory", "512MB or 8GB"],
])("%s is refused with its fix", async (line, key, fix) => {
  const message = await load(`${AGENT}\n${line}`).then(String, String);
  expect(message).toContain(key);
  expect(message).toContain(fix);
});

test("a size may be written in any usual way", async () => {
  const { limits } = await load(`${AGENT}\nlimits: { memory: 1.5 GiB, disk: 500m }`);
  expect(limits).toMatchObject({ memory: 1.5 * 2 ** 30, disk: 500e6 });
});
