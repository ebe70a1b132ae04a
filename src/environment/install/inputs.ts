// Decides whether an install that ran on one commit would have given the same result on another.
import { posix } from "node:path";
import { pathMatcher } from "../../common/path-matcher.js";
import { nulSeparated } from "../../git/git.js";
import type { Repository } from "../../git/repository.js";
import type { InstallTrace } from "./trace.js";

export interface InstallInputs {
  repo: Repository;
  command: string;
  /** Whether a path is one of the install's `files`. */
  isDeclared(this: void, path: string): boolean;
  /** What a file is for, such as `manifest`, `test` or `doc`. */
  roleOf(this: void, path: string): string;
}

interface ChangedPath {
  path: string;
  /** False if the path was added or removed, changed its mode, or is a submodule. */
  isEdit: boolean;
}

/** Manifests and lockfiles of languages that the audit has no roles for. */
const OTHER_MANIFESTS =
  /(?:^|\/)(?:Gemfile(?:\.lock)?|composer\.(?:json|lock)|mix\.(?:exs|lock)|pubspec\.(?:yaml|lock)|packages\.lock\.json|[^/]+\.(?:gemspec|[cf]sproj))$/;
const HIDDEN = /(?:^|\/)\./;
/** These change the content of other files in a checkout. */
const GIT_SETTINGS = /(?:^|\/)\.(?:gitattributes|gitmodules|lfsconfig)$/;
const LISTS_FILES = /[*?]|\b(?:ls|find|cp|tar|rsync)\b|\b(?:node|python3?|sh) -[cep]\b/;
const LIFECYCLE_SCRIPT = '"(pre|post)?(install|prepare)" *:';
const TEST_AND_DOC_ROLES = new Set(["test", "snapshot", "fixture", "doc"]);

export function declaredBy(
  files: string[] | undefined,
  roleOf: InstallInputs["roleOf"],
): InstallInputs["isDeclared"] {
  if (files) return pathMatcher(files);
  return (path) => ["manifest", "lockfile"].includes(roleOf(path)) || OTHER_MANIFESTS.test(path);
}

export async function haveSameFiles(inputs: InstallInputs, one: string, other: string): Promise<boolean> {
  return !(await changedPaths(inputs.repo, one, other)).some(({ path }) => inputs.isDeclared(path));
}

export async function givesSameResult(
  inputs: InstallInputs,
  { commit: from, trace }: { commit: string; trace: InstallTrace },
  commit: string,
): Promise<boolean> {
  if (from === commit) return true;
  const { repo, isDeclared } = inputs;
  // Git may have pruned a commit that no ref holds.
  if (trace.needsSameCommit || !(await repo.resolve(`${from}^{tree}`))) return false;
  const changed = await changedPaths(repo, from, commit);
  const read = new Set(trace.read);
  if (changed.some(({ path }) => read.has(path) || isDeclared(path) || GIT_SETTINGS.test(path))) return false;
  const untraced = changed.filter(({ isEdit }) => !isEdit || trace.missesCopies).map(({ path }) => path);
  return untraced.length === 0 || !(await mayDependOn(inputs, from, trace, untraced));
}

/** Access times do not show that a program looked for a file, so any sign that it might have done counts. */
async function mayDependOn(
  inputs: InstallInputs,
  from: string,
  trace: InstallTrace,
  paths: string[],
): Promise<boolean> {
  const { repo, command, roleOf } = inputs;
  const { read, listed, written } = trace;
  const used = new Set([".", ...(listed ?? []), ...[...read, ...written].flatMap(foldersAbove)]);
  const outputs = new Set(written);
  const isNearUsed = (path: string): boolean =>
    HIDDEN.test(path) || used.has(path) || used.has(posix.dirname(path));
  const isInOutput = (path: string): boolean => foldersAbove(path).some((folder) => outputs.has(folder));
  if (paths.some((path) => isNearUsed(path) || isInOutput(path))) return true;

  const isCode = (path: string): boolean => !TEST_AND_DOC_ROLES.has(roleOf(path));
  if (paths.some(isCode) && (await runsOwnCode(inputs, from, trace))) return true;
  const names = paths.map((path) => path.split("/").slice(-2).join("/"));
  return names.some((name) => command.includes(name)) || anyHolds(repo, from, read, "-F", names);
}

/** Whether the install does more than a package manager would by itself. */
async function runsOwnCode(
  { repo, command, isDeclared, roleOf }: InstallInputs,
  from: string,
  { read, listed }: InstallTrace,
): Promise<boolean> {
  const isSource = (path: string): boolean =>
    !isDeclared(path) && !HIDDEN.test(path) && roleOf(path) !== "doc";
  if (read.some(isSource)) return true;
  if (listed) return false;
  return LISTS_FILES.test(command) || anyHolds(repo, from, read, "-E", [LIFECYCLE_SCRIPT]);
}

async function anyHolds(
  repo: Repository,
  commit: string,
  files: string[],
  syntax: "-E" | "-F",
  patterns: string[],
): Promise<boolean> {
  if (files.length === 0) return false;
  // A command line has room for only so many paths. A search of every file finds at least as much.
  const paths = files.length > 1000 ? [] : files;
  const args = ["grep", "--quiet", syntax, "-f", "-", commit, "--", ...paths];
  return (await repo.git(args, { input: patterns.join("\n"), expect: [1] })).code === 0;
}

/** Nearest first, ending with `.`. */
function foldersAbove(path: string): string[] {
  return path === "." ? [] : [posix.dirname(path), ...foldersAbove(posix.dirname(path))];
}

async function changedPaths(repo: Repository, from: string, to: string): Promise<ChangedPath[]> {
  const fields = nulSeparated(
    (await repo.gitOnce(["diff-tree", "-r", "-t", "-z", "--no-renames", from, to])).stdout,
  );
  return fields.flatMap((field, index) => {
    if (index % 2 === 1) return [];
    const [before, after] = field.slice(1).split(" ");
    const isEdit = before === after && before !== "160000";
    // A folder counts only if it comes or goes.
    return isEdit && before === "040000" ? [] : [{ path: fields[index + 1] ?? "", isEdit }];
  });
}
