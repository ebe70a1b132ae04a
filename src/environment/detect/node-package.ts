import { posix } from "node:path";
import picomatch from "picomatch";
import { parseDocument } from "yaml";
import { z } from "zod";
import { messageOf, SetupError } from "../../common/errors.js";
import { foldersUpFrom, type ProjectFiles } from "./files.js";

const names = z.record(z.string(), z.unknown()).catch({});
const packageList = z.object({ packages: z.array(z.string()) }).transform(({ packages }) => packages);
const manifestSchema = z.object({
  packageManager: z.string().catch(""),
  scripts: z.record(z.string(), z.string()).catch({}),
  workspaces: z.union([z.array(z.string()), packageList]).catch([]),
  dependencies: names,
  devDependencies: names,
});

const MANAGERS = {
  pnpm: { lockfiles: ["pnpm-lock.yaml"], locked: "pnpm install --frozen-lockfile", exec: "pnpm exec" },
  bun: { lockfiles: ["bun.lock", "bun.lockb"], locked: "bun install --frozen-lockfile", exec: "bun x" },
  yarn: { lockfiles: ["yarn.lock"], locked: "yarn install --frozen-lockfile", exec: "yarn run" },
  npm: { lockfiles: ["package-lock.json", "npm-shrinkwrap.json"], locked: "npm ci", exec: "npx" },
};
const managerSchema = z.enum(["pnpm", "bun", "yarn", "npm"]);
type Manager = z.infer<typeof managerSchema>;

export function manifestOf(files: ProjectFiles, dir: string): z.infer<typeof manifestSchema> {
  try {
    return manifestSchema.parse(JSON.parse(files.read(dir, "package.json") || "{}"));
  } catch (error) {
    const path = posix.join(dir, "package.json");
    throw new SetupError(`${path} is not a JSON object. Correct it. ${messageOf(error)}`);
  }
}

/** The folders of the workspace's packages, if `dir` is the top of one. */
export function workspaceMembers(files: ProjectFiles, dir: string): string[] {
  const globs = [
    ...manifestOf(files, dir).workspaces,
    ...packageList.catch([]).parse(parseDocument(files.read(dir, "pnpm-workspace.yaml")).toJS()),
  ].map((glob) => glob.replace(/^(!?)\.\//, "$1").replace(/\/$/, ""));
  const included = globs.filter((glob) => /^[^!]/.test(glob));
  if (included.length === 0) return [];
  const ignore = globs.flatMap((glob) => /^!(.+)/.exec(glob)?.[1] ?? []);
  const isMember = picomatch(included, { ignore });
  return files
    .folders(dir, 4)
    .filter((path) => isMember(posix.relative(dir, path)) && files.has(path, "package.json"));
}

/** The folder in which the packages for `cwd` are installed. */
export function installFolder(files: ProjectFiles, cwd: string): string | undefined {
  const packages = foldersUpFrom(cwd).filter((dir) => files.has(dir, "package.json"));
  const [own] = packages;
  if (own === undefined || lockingManagers(files, own).length > 0) return own;
  return packages.slice(1).find((dir) => workspaceMembers(files, dir).includes(own)) ?? own;
}

/** The `packageManager` field decides, then a lockfile, then what CI installs with, then what the scripts use. */
export function managerOf(files: ProjectFiles, dir: string, usedByCi: string[] = []): Manager {
  const { packageManager, scripts } = manifestOf(files, dir);
  const locking = lockingManagers(files, dir);
  const candidates = [
    packageManager.split("@")[0],
    ...usedByCi.filter((name) => locking.some((manager) => manager === name)),
    ...locking,
    ...usedByCi,
    files.has(dir, "pnpm-workspace.yaml") && "pnpm",
    (files.has(dir, "bunfig.toml") || scripts.test?.startsWith("bun ")) && "bun",
  ];
  return candidates.map((name) => managerSchema.safeParse(name).data).find(Boolean) ?? "npm";
}

export function nodeInstall(files: ProjectFiles, dir: string, manager: Manager): string[] {
  if (manager === "yarn" && files.read(dir, "yarn.lock").includes("__metadata:"))
    return ["yarn install --immutable"];
  if (lockingManagers(files, dir).includes(manager)) return [MANAGERS[manager].locked];
  if (manager !== "npm") return [`${manager} install`];
  const { dependencies, devDependencies, workspaces } = manifestOf(files, dir);
  const count = Object.keys({ ...dependencies, ...devDependencies }).length + workspaces.length;
  return count > 0 ? ["npm install --no-package-lock"] : [];
}

/** What runs an installed package's program outside a script. */
export function launcherFor(files: ProjectFiles, cwd: string, program: string): string {
  const top = installFolder(files, cwd) ?? cwd;
  const manager = managerOf(files, top);
  // `yarn run` prefers a script of the same name, and from a member it does not find the programs of the top.
  const isYarnUnfit = top !== cwd || program in manifestOf(files, cwd).scripts;
  const hasNodeModules =
    !files.read(top, "yarn.lock").includes("__metadata:") ||
    /nodeLinker: *["']?node-modules/.test(files.read(top, ".yarnrc.yml"));
  return MANAGERS[manager === "yarn" && isYarnUnfit && hasNodeModules ? "npm" : manager].exec;
}

function lockingManagers(files: ProjectFiles, dir: string): Manager[] {
  return managerSchema.options.filter((name) =>
    MANAGERS[name].lockfiles.some((file) => files.has(dir, file)),
  );
}
