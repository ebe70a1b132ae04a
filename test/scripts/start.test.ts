import { once } from "node:events";
import { cp, mkdir, mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { execa } from "execa";
import { afterEach, beforeEach, expect, test } from "vitest";

let project: string;

/** The real scripts in a project of a few lines, whose dependencies are local and need no registry. */
beforeEach(async () => {
  project = await mkdtemp(join(tmpdir(), "cs-scripts-"));
  await cp(join(import.meta.dirname, "../../scripts"), join(project, "scripts"), { recursive: true });
  const manifest = {
    type: "module",
    scripts: { build: "sh build.sh" },
    devDependencies: { tsx: "file:tsx", vitest: "file:vitest" },
  };
  const packages = {
    "": { devDependencies: manifest.devDependencies },
    "node_modules/tsx": { resolved: "tsx", link: true },
    "node_modules/vitest": { resolved: "vitest", link: true },
    tsx: { version: "1.0.0", dev: true },
    vitest: { version: "1.0.0", dev: true },
  };
  await write({
    "package.json": JSON.stringify(manifest),
    "package-lock.json": JSON.stringify({ lockfileVersion: 3, packages }),
    "tsx/package.json": JSON.stringify({ name: "tsx", version: "1.0.0" }),
    "vitest/package.json": JSON.stringify({ name: "vitest", version: "1.0.0" }),
    "vitest/vitest.mjs": "console.log(process.argv.slice(2).join()); process.exit(1);",
    "build.sh": "rm -rf dist && cp -R src dist",
    "src/cli/main.js": "console.log(process.argv.slice(2).join()); process.exit(3);",
    "countersign.yaml": "",
  });
});
afterEach(() => rm(project, { recursive: true }));

async function write(files: Record<string, string>) {
  for (const [path, text] of Object.entries(files)) {
    await mkdir(dirname(join(project, path)), { recursive: true });
    await writeFile(join(project, path), text, { mode: 0o755 });
  }
}

function script(name: string, args: string[] = [], env = {}) {
  const offline = {
    npm_config_offline: "true",
    npm_config_update_notifier: "false",
    npm_config_loglevel: "silent",
  };
  return execa(process.execPath, [`scripts/${name}.js`, ...args], {
    cwd: project,
    env: { ...offline, NODE_ENV: "production", ...env },
    reject: false,
  });
}

test("npm start installs and builds only what is missing, and passes on arguments, signals and the exit code", async () => {
  const served = { stdout: "serve,--port,1", exitCode: 3 };
  expect(await script("start", ["--port", "1"])).toMatchObject({
    ...served,
    stderr: "Installing dependencies…\nBuilding…",
  });
  expect(await script("start", ["--port", "1"])).toMatchObject({ ...served, stderr: "" });

  await write({
    "src/cli/main.js":
      "process.on('SIGTERM', () => process.exit(7)); console.log('up'); setTimeout(() => {}, 30000);",
  });
  const running = script("start");
  await once(running.stdout, "data");
  process.kill(running.pid!, "SIGTERM");
  expect(await running).toMatchObject({ stderr: "Building…", exitCode: 7 });
});

test("npm test installs dev dependencies even in production, and hands its arguments to vitest", async () => {
  expect(await script("test", ["-t", "two words"])).toMatchObject({
    stdout: "run,-t,two words",
    exitCode: 1,
  });
});

test("an old or missing git is refused before anything is installed", async () => {
  const env = { PATH: join(project, "bin") };
  expect((await script("start", [], env)).stderr).toMatch(
    /^Countersign needs git 2.38 or newer, and found none/,
  );

  await write({ "bin/git": "#!/bin/sh\necho git version 2.9.5" });
  expect(await script("start", [], env)).toMatchObject({
    stderr: expect.stringContaining("found 2.9.5"),
    exitCode: 2,
  });
});
