// Snapshots of real installs, made and used under bubblewrap, where the checkout that made them cannot be seen.
import { delimiter, join } from "node:path";
import { afterEach, expect, inject, test, vi } from "vitest";
import { createAuthority } from "../../scripts/authority.js";
import { chooseSandbox } from "../../src/sandbox/backends/choose.js";
import { createRunner } from "../../src/sandbox/run-untrusted.js";
import { buildPages, CONTENT } from "../sandbox/network/tools/packages.js";
import { loopbackMirror } from "../sandbox/network/tools/registry.js";
import { scratch } from "../sandbox/runner-fixture.js";
import { installing } from "./install-fixture.js";

afterEach(() => void vi.unstubAllEnvs());

const NODE = {
  "package.json": JSON.stringify({
    name: "app",
    workspaces: ["packages/*"],
    dependencies: { tiny: "1.0.0" },
  }),
  "packages/lib/package.json": JSON.stringify({ name: "lib", version: "1.0.0" }),
  "packages/lib/src/value.txt": "old",
};
const LINKED = {
  ...NODE,
  "packages/app/package.json": JSON.stringify({ name: "user", dependencies: { lib: "workspace:*" } }),
};
const NODE_FIX = { "packages/lib/src/value.txt": "new", "test/b.test.js": "" };

/** A build backend that needs no download. Its editable install is a `.pth` file, as most backends write. */
const BACKEND = `
import os, zipfile
def build_editable(folder, config_settings=None, metadata_directory=None):
    name = "app-1-py3-none-any.whl"
    with zipfile.ZipFile(os.path.join(folder, name), "w") as wheel:
        wheel.writestr("app.pth", os.path.abspath("src"))
        wheel.writestr("app-1.dist-info/METADATA", "Metadata-Version: 2.1\\nName: app\\nVersion: 1\\n")
        wheel.writestr("app-1.dist-info/WHEEL", "Wheel-Version: 1.0\\nRoot-Is-Purelib: true\\nTag: py3-none-any\\n")
        wheel.writestr("app-1.dist-info/entry_points.txt", "[console_scripts]\\napp = app:main\\n")
        wheel.writestr("app-1.dist-info/RECORD", "")
    return name
`;

test.each([
  {
    name: "npm",
    files: NODE,
    run: "npm install --package-lock-only --no-audit && npm ci --no-audit",
    fix: NODE_FIX,
    script: "cat node_modules/tiny/index.js node_modules/lib/src/value.txt",
  },
  {
    name: "pnpm",
    files: { ...LINKED, "pnpm-workspace.yaml": "packages: [packages/*]" },
    run: "pnpm install",
    fix: NODE_FIX,
    script: `pnpm install --offline | grep -q 'up to date' && test -L node_modules/tiny &&
      cat node_modules/tiny/index.js packages/app/node_modules/lib/src/value.txt`,
  },
  {
    name: "yarn 4",
    files: { ...NODE, ".yarnrc.yml": "enableImmutableInstalls: false" },
    run: "yarn install",
    fix: NODE_FIX,
    script: `yarn node -p 'fs.readFileSync(require.resolve("tiny"), "utf8") + fs.readFileSync("packages/lib/src/value.txt")'`,
  },
  {
    name: "pip",
    files: {
      "requirements.txt": "tiny",
      "pyproject.toml": '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]',
      "backend.py": BACKEND,
      "src/app.py": "",
    },
    run: "python3 -m venv .venv && .venv/bin/pip install -r requirements.txt -e .",
    fix: {
      "src/app.py": 'def main(): import tiny; print(open(tiny.__file__).read()[2:] + "new")',
      "test/test_b.py": "",
    },
    script: ". .venv/bin/activate && app",
  },
])("an install by $name serves a fix, at another path", async ({ name, files, run, fix, script }) => {
  const folder = scratch();
  const authority = createAuthority(folder);
  const url = await loopbackMirror(buildPages(folder), authority);
  vi.stubEnv("PATH", [inject("toolFolders")[name] ?? [], process.env.PATH].flat().join(delimiter));
  const env = {
    ...Object.fromEntries(
      ["NODE_EXTRA_CA_CERTS", "REQUESTS_CA_BUNDLE", "npm_config_cafile"].map((key) => [key, authority.file]),
    ),
    npm_config_registry: url,
    YARN_NPM_REGISTRY_SERVER: url,
    PIP_INDEX_URL: `${url}/simple`,
  };
  const { root, base, output, installs } = await installing(
    { ...files, "test/a.test.js": "" },
    { install: { run }, env, mounts: [authority.file] },
    async (data) => createRunner(await chooseSandbox("bubblewrap", { hidden: [data] })),
  );
  const network = { open: false, allow: [], endpoints: [url] };
  await output(base, "true", { network });
  const home = join(root, "homes/two/worker");
  expect(await output(fix, script, { network, home, dispatch: "two" })).toBe(`${CONTENT}new`);
  expect(installs()).toBe(1);
});
