import { z } from "zod";
import { messageOf, SetupError } from "../../common/errors.js";
import { type Proposal, type ReadFile, REPORT } from "./proposal.js";

const names = z.record(z.string(), z.unknown()).catch({});
const manifestSchema = z.object({
  packageManager: z.string().catch(""),
  scripts: z.record(z.string(), z.string()).catch({}),
  dependencies: names,
  devDependencies: names,
});
type Manifest = z.infer<typeof manifestSchema>;

const NODE_REPORTERS = `--test-reporter=spec --test-reporter-destination=stdout --test-reporter=junit --test-reporter-destination=${REPORT}`;

export async function detectNode(read: ReadFile): Promise<Proposal | null> {
  const text = await read("package.json");
  if (text === undefined) return null;
  const manifest = parse(text);
  const { manager, install } = await managerOf(manifest, read);
  const checks: Proposal["checks"] = {};
  for (const name of ["lint", "typecheck"]) {
    if (manifest.scripts[name]) checks[name] = { run: `${manager} run ${name}` };
  }
  const { test } = manifest.scripts;
  if (test && !test.includes("no test specified")) checks.test = testCheck(manifest, test, manager);
  return install ? { setup: install, checks } : { checks };
}

function parse(text: string): Manifest {
  try {
    return manifestSchema.parse(JSON.parse(text.replace(/^\uFEFF/, "")));
  } catch (error) {
    throw new SetupError(`package.json is not a JSON object. Correct it. ${messageOf(error)}`);
  }
}

async function managerOf(manifest: Manifest, read: ReadFile): Promise<{ manager: string; install?: string }> {
  if ((await read("pnpm-lock.yaml")) !== undefined)
    return { manager: "pnpm", install: "pnpm install --frozen-lockfile" };
  const yarnLock = await read("yarn.lock");
  if (yarnLock !== undefined) {
    const flag = yarnLock.includes("__metadata:") ? "--immutable" : "--frozen-lockfile";
    return { manager: "yarn", install: `yarn install ${flag}` };
  }
  if ((await read("package-lock.json")) !== undefined) return { manager: "npm", install: "npm ci" };
  const named = /^(pnpm|yarn)@/.exec(manifest.packageManager)?.[1];
  if (named) return { manager: named, install: `${named} install` };
  const needsPackages = Object.keys({ ...manifest.dependencies, ...manifest.devDependencies }).length > 0;
  return { manager: "npm", install: needsPackages ? "npm install --no-package-lock" : undefined };
}

/** Flags are added only to a script that is one command and has not chosen its reporters. */
function testCheck(manifest: Manifest, script: string, manager: string): Proposal["checks"][string] {
  const plain = { run: `${manager} test` };
  if (/[;&|<>\n]|reporter/.test(script)) return plain;
  const withFlags = (flags: string): string => `${plain.run}${manager === "npm" ? " --" : ""} ${flags}`;
  if (/^vitest\b/.test(script))
    return {
      run: withFlags(`--run --reporter=default --reporter=junit --outputFile.junit=${REPORT}`),
      junit: REPORT,
    };
  if (/^jest\b/.test(script) && "jest-junit" in { ...manifest.dependencies, ...manifest.devDependencies })
    return {
      run: `JEST_JUNIT_OUTPUT_FILE=${REPORT} ${withFlags("--reporters=default --reporters=jest-junit")}`,
      junit: REPORT,
    };
  // Node takes no flags after a file's name, so they cannot be appended.
  if (/^node (?:\S+ )*--test(?: |$)/.test(script) && !manifest.scripts.pretest)
    return { run: script.replace(/--test(?= |$)/, `--test ${NODE_REPORTERS}`), junit: REPORT };
  return plain;
}
