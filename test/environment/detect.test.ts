import { mkdir, mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { execa } from "execa";
import { expect, onTestFinished, test } from "vitest";
import { stringify } from "yaml";
import { detectAgents } from "../../src/agents/detect.js";
import { detectProject } from "../../src/environment/detect/project.js";

async function folder(files: Record<string, string>) {
  const dir = await mkdtemp(join(tmpdir(), "cs-detect-"));
  onTestFinished(() => rm(dir, { recursive: true }));
  for (const [name, text] of Object.entries(files)) {
    await mkdir(dirname(join(dir, name)), { recursive: true });
    await writeFile(join(dir, name), text, { mode: 0o755 });
  }
  return dir;
}
const node = (script: string, more = {}) => ({
  "package.json": JSON.stringify({ scripts: { test: script }, ...more }),
});

const scripts = (all: Record<string, string>, more = {}) => ({
  "package.json": JSON.stringify({ scripts: all, ...more }),
});
const ci = (steps: (string | object)[], job = {}, name = "ci") => ({
  [`.github/workflows/${name}.yml`]: stringify({
    on: ["pull_request"],
    jobs: { test: { ...job, steps: steps.map((step) => (typeof step === "string" ? { run: step } : step)) } },
  }),
});
const detect = async (files: Record<string, string>) => detectProject(await folder(files));
const runs = async (files: Record<string, string>) =>
  Object.fromEntries(
    Object.entries((await detect(files)).proposal.checks!).map(([name, { run }]) => [name, run]),
  );

test.each([
  [{ ...node("vitest"), "package-lock.json": "{}" }, /^npm ci$/, /^npx vitest run .*junit/, true],
  [
    { ...node("vitest"), "pnpm-lock.yaml": "" },
    /^pnpm install --frozen-lockfile$/,
    /^pnpm exec vitest run/,
    true,
  ],
  [
    { ...node("jest"), "yarn.lock": "__metadata:" },
    /^yarn install --immutable && .*jest-junit/,
    /yarn run jest /,
    true,
  ],
  [
    { ...node("bun test"), "bun.lock": "" },
    /^bun install --frozen-lockfile$/,
    /^bun test --reporter=junit/,
    true,
  ],
  [{ ...node("ava"), "bun.lockb": "" }, /^bun install/, /^bun run test$/, false],
  [
    node("nyc mocha -R spec", { devDependencies: { mocha: "1" } }),
    /^npm install/,
    /^npx mocha --reporter=xunit/,
    true,
  ],
  [{ ...node("vitest run | tee log"), "package-lock.json": "" }, /^npm ci$/, /^npm test$/, false],
  [
    { "requirements.txt": "flask", "tests/test_a.py": "" },
    /^python3 -m venv .venv .* -r requirements.txt .* pytest$/,
    /\.venv.* pytest/,
    true,
  ],
  [
    { "pyproject.toml": "[tool.pytest]", "uv.lock": "" },
    /^uv sync --frozen --no-install-workspace$/,
    /\.venv.* pytest/,
    true,
  ],
  [
    { "pyproject.toml": "[tool.poetry]\n[tool.pytest]" },
    /IN_PROJECT=true poetry install --no-root$/,
    /\.venv.* pytest/,
    true,
  ],
  [
    { "go.mod": "", Makefile: "test:\n" },
    /^go mod download && .*gotestsum/,
    /gotestsum.* -- \.\/\.\.\.$/,
    true,
  ],
  [{ "go.work": "use (\n\t./a\n\t./b\n)" }, /^go mod download/, / -- \.\/a\/\.\.\. \.\/b\/\.\.\.$/, true],
  [
    { "Cargo.toml": "", ...ci(["cargo test --all-features"]) },
    /^cargo fetch$/,
    /^cargo test --workspace .*--all-features$/,
    false,
  ],
  [
    { "Cargo.toml": "", ...ci(["cargo test -p one"]) },
    /^cargo fetch$/,
    /^cargo test --workspace --no-fail-fast$/,
    false,
  ],
  [{ "pom.xml": "", mvnw: "" }, /^\.\/mvnw /, /^\.\/mvnw --batch-mode verify$/, true],
  [{ "build.gradle.kts": "", gradlew: "#!/bin/sh\njava" }, /^\.\/gradlew /, /^\.\/gradlew test/, true],
  [{ Gemfile: "rspec_junit_formatter", ".rspec": "" }, /bundle install$/, /^bundle exec rspec .*Junit/, true],
  [{ "api/go.mod": "" }, /^\(cd api && go mod download\)/, /gotestsum/, true],
])("%j", async (files, install, run, junit) => {
  const { proposal } = await detect(files);
  const check = Object.values(proposal.checks!).at(-1)!;
  expect(proposal.install).toMatch(install);
  expect(check.run).toMatch(run);
  expect(check.junit !== undefined).toBe(junit);
});

test("a script's parts become a build, a linter and a test with a report", async () => {
  const all = {
    lint: "eslint .",
    pretest: "tsc",
    test: "pnpm lint && TZ=UTC vitest run --config 'my config.ts' src",
  };
  const { proposal } = await detect({
    ...scripts(all),
    "pnpm-lock.yaml": "",
    "my config.ts": "",
    "src/a.ts": "",
  });
  const flags = "--reporter=default --reporter=junit --outputFile.junit=countersign-test.xml";
  expect(proposal.setup).toBe("pnpm exec tsc");
  expect(proposal.checks).toEqual({
    lint: { run: "pnpm run lint" },
    test: {
      run: `TZ=UTC pnpm exec vitest run --config 'my config.ts' src ${flags}`,
      junit: "countersign-test.xml",
      focus: `TZ=UTC pnpm exec vitest run --config 'my config.ts' ${flags} --coverage.enabled=false {files}`,
    },
  });
});

test("each member of a workspace gets its check, after the build", async () => {
  const { proposal } = await detect({
    ...scripts({ build: "turbo run build", test: "turbo run test" }, { workspaces: ["packages/*"] }),
    "packages/a/package.json": JSON.stringify({ scripts: { build: "tsc", test: "vitest" } }),
    "packages/b/package.json": JSON.stringify({ scripts: { test: "ava" } }),
  });
  expect(proposal).toMatchObject({
    install: "npm install --no-package-lock",
    setup: "npm run build",
    checks: {
      "test-a": { cwd: "packages/a", junit: "countersign-test-a.xml" },
      "test-b": { cwd: "packages/b", run: "npm run test" },
    },
  });
});

test("a Python package is installed in setup, since that builds from source", async () => {
  const { proposal } = await detect({
    "pyproject.toml": "[project]",
    Makefile: "deps:\n\tpip install -r dev.txt\nci:\n\tpython -m pytest $(FLAGS) --cov=app tests\n",
    "tests/test_a.py": "",
    ...ci(["make deps", "make ci"]),
  });
  expect(proposal.install).toContain("python3 -m venv .venv && .venv/bin/python -m pip install -r dev.txt");
  expect(proposal.setup).toBe(".venv/bin/python -m pip install --no-deps -e .");
  expect(proposal.checks!.test!.focus).toMatch(/-m pytest --junitxml=countersign-test.xml \{files\}$/);
});

test.each([
  ["check:\n\t./lint.sh\ntest:\n\t./run.sh\n", { test: "make test" }],
  ["test := 1\ncheck: all\n\t./run-tests\n", { test: "make check" }],
  ["check:\n\tshellcheck tests/*.sh\n", {}],
  ["test: lint\nlint:\n\tflake8 tests\n", {}],
])("in the Makefile %j a linter is never the test", async (Makefile, expected) => {
  expect(await runs({ Makefile })).toEqual(expected);
});

test.each([
  [node("eslint . && tsc --noEmit")],
  [node('echo "Error: no test specified" && exit 1')],
  [node("vitest run && npm publish")],
  [{ ...scripts({ ship: "vitest run && wrangler deploy" }), ...ci(["npm run ship"]) }],
  [ci(["./gradlew build publish", "mvn verify deploy"])],
  [ci(["npx vitest run ${{ inputs.filter }}"])],
  [ci(["npx vitest run --project ${{ matrix.project }}"], { strategy: { matrix: { project: ["a", "b"] } } })],
  [ci(["npx vitest run || true", { run: "npx jest", "continue-on-error": true }])],
  [ci(["npx vitest run"], { environment: "production" })],
])("%j has no test command, and the notes say so", async (files) => {
  const { proposal, hasTests, notes } = await detect(files);
  expect(Object.keys(proposal.checks!).filter((name) => name.startsWith("test"))).toEqual([]);
  expect([hasTests, notes]).toEqual([false, ["No test command was found."]]);
});

test("CI's command comes before the test script, and the main workflow before others", async () => {
  const found = await runs({
    ...scripts({ test: "ava", "test:ci": "ava --serial", e2e: "ava e2e", docs: "typedoc" }),
    ...ci(["npm run e2e"], {}, "browser"),
    ...ci(["npm run test:ci", "npm run docs", "npm publish"]),
  });
  expect(found).toEqual({ test: "npm run test:ci" });
});

test("CI's services become presets, and its addresses point to them", async () => {
  const services = {
    db: { image: "postgres:${{ matrix.pg }}" },
    cache: { image: "redis" },
    es: { image: "elastic:8" },
  };
  const env = {
    DATABASE_URL: "postgres://ci@localhost/ci",
    APP_DB: "postgresql+asyncpg://ci@localhost/ci",
    DB_HOST: "postgres",
    QUEUE_URL: "redis://localhost:6379/2",
    MODE: "test",
    KEY: "${{ secrets.KEY }}",
  };
  const files = {
    ...scripts({ "db:migrate": "knex migrate", test: "ava" }),
    ...ci(["npm run db:migrate", "npm test"], { services, env }),
  };
  const { proposal, notes } = await detect(files);
  const addresses =
    'APP_DB="postgresql+asyncpg://$PGUSER:$PGPASSWORD@$PGHOST:$PGPORT/$PGDATABASE" DB_HOST="$PGHOST" QUEUE_URL="$REDIS_URL/2"';
  expect(proposal).toEqual({
    services: { postgres: "postgres", redis: "redis" },
    env: { MODE: "test" },
    setup: `${addresses} npm run db:migrate`,
    checks: { test: { run: `${addresses} npm test` } },
  });
  expect(notes[0]).toContain("elastic:8, which has no preset");
  const withOwnChecks = detectProject(await folder(files), { checks: true });
  expect(withOwnChecks.proposal).toEqual({ checks: {} });
  expect(withOwnChecks.notes.join("\n")).toMatch(/postgres is not started.*\n.*`services: { redis: redis }`/);
  const besideOwnSetup = detectProject(await folder(files), { setup: true }).proposal;
  expect([besideOwnSetup.services, besideOwnSetup.checks]).toEqual([
    undefined,
    { test: { run: "npm test" } },
  ]);
});

test("where the proposal does less than CI, the notes say so", async () => {
  const { proposal, notes } = await detect({
    "Cargo.toml": "",
    "ci/prepare.sh": "#!/bin/sh\nsudo -u postgres psql -f roles.sql\n",
    ...ci(["ci/prepare.sh", "cargo hack test --each-feature"]),
  });
  expect(proposal.services).toEqual({ postgres: "postgres" });
  expect(notes.join("\n")).toMatch(/tests with `cargo hack test`.*\n.*also runs psql/);
});

test("the note on system packages names them", async () => {
  const apt = "sudo apt-get update && sudo -E apt-get -q install -y redis-server libpq-dev";
  const { notes } = await detect({ ...node("mocha"), ...ci([apt, "npm test"]) });
  expect(notes).toEqual([expect.stringContaining("installs redis-server, libpq-dev with apt")]);
});

test.each([
  ["test-pg.yml", {}, { postgres: "postgres" }, 1],
  ["node.yml", { "redis-version": "7", postgres: false }, { redis: "redis" }, 1],
  ["test-upgrade.yml", {}, undefined, 1],
  ["codeql.yml", {}, undefined, 0],
])("another repo's workflow %s is judged by its name and inputs", async (file, inputs, services, count) => {
  const uses = `acme/ci/.github/workflows/${file}@main`;
  const { proposal, notes } = await detect({ ...node("mocha"), ...ci([], { uses, with: inputs }) });
  expect(proposal.services).toEqual(services);
  expect(notes.filter((note) => note.includes(`${file}, which is in another repo`))).toHaveLength(count);
});

test("a script with an unquoted glob is still split, so that its runner writes a report", async () => {
  const all = { test: "run-s lint test:*", lint: "eslint .", "test:unit": "mocha test/*.spec.js" };
  const { checks } = (await detect(scripts(all))).proposal;
  expect(checks?.lint).toEqual({ run: "npm run lint" });
  expect(checks?.test?.run).toMatch(/^npx mocha test\/\*\.spec\.js --reporter=xunit/);
  expect(checks?.test?.focus).toMatch(/^npx mocha --reporter=xunit .* \{files\}$/);
});

test("a linting script called check is named lint, by which an audit with services knows to run it once", async () => {
  const files = scripts({ test: "npm run check && mocha", check: "eslint ." });
  expect(await runs(files)).toMatchObject({ lint: "npm run check" });
});

test("nothing is proposed twice", async () => {
  const all = { types: "tsc --noEmit", lint: "eslint . && npm run types", test: "ava" };
  const steps = ["npm run types", "npm run lint", "STRICT=1 npm run lint", "npm test"];
  expect(await runs({ ...scripts(all), ...ci(steps) })).toEqual({ lint: "npm run lint", test: "npm test" });
  expect(await runs({ "pom.xml": "", "build.gradle": "" })).toEqual({ test: "mvn --batch-mode verify" });
});

test("the commands for node:test write their report, and focus runs only its files", async () => {
  const file = (name: string) => `require('node:test')('${name}', () => {})`;
  const cwd = await folder({
    ...node("node --test a.js b.js"),
    "a.js": file("adds"),
    "b.js": file("halves"),
  });
  const { run, junit, focus } = detectProject(cwd).proposal.checks!.test!;
  const reported = async (command: string) => {
    await execa(command, { cwd, shell: true });
    return (await readFile(join(cwd, junit!), "utf8")).match(/(?<=<testcase name=")\w+/g);
  };
  expect(await reported(run)).toEqual(["adds", "halves"]);
  expect(await reported(focus!.replace("{files}", "'b.js'"))).toEqual(["halves"]);
});

test("a broken manifest or workflow is named, and scripts that call each other end", async () => {
  await expect(detect({ "package.json": "{" })).rejects.toThrow("package.json is not");
  expect((await detect({ ".gitea/workflows/ci.yml": "a: [" })).notes[0]).toContain(".gitea/workflows/ci.yml");
  expect((await detect({ ".github/workflows/ci.yml": "a: [" })).notes[0]).toContain(
    "ci.yml could not be read",
  );
  expect(await runs(scripts({ test: "npm run a", a: "npm test && ava" }))).toEqual({ test: "npm test" });
});

test("agents on PATH are found, those with a key first, and a login counts for nothing", async () => {
  const logins = [
    ".claude/.credentials.json",
    ".codex/auth.json",
    ".gemini/oauth_creds.json",
    ".copilot/config.json",
  ];
  const dir = await folder(
    Object.fromEntries(["claude", "codex", "gemini", "copilot", ...logins].map((name) => [name, ""])),
  );
  expect(detectAgents({ PATH: dir, HOME: dir, GEMINI_API_KEY: "dummy" })).toEqual([
    { kind: "gemini", program: join(dir, "gemini"), key: "GEMINI_API_KEY" },
    { kind: "claude", program: join(dir, "claude") },
    { kind: "codex", program: join(dir, "codex") },
    { kind: "copilot", program: join(dir, "copilot") },
  ]);
  expect(detectAgents({ HOME: dir })).toEqual([]);
});
