// Looks inside the commands that only run other commands: a package's scripts, a Makefile's targets, a shell script.
import { posix } from "node:path";
import picomatch from "picomatch";
import { foldersUpFrom, type ProjectFiles } from "./files.js";
import { installFolder, managerOf, manifestOf, workspaceMembers } from "./node-package.js";

export interface Wrapper {
  /** The name of the script or target. */
  name: string;
  isPackageScript: boolean;
  /** Empty if what it runs cannot be told. */
  scripts: { text: string; cwd: string }[];
}

const FOLDER_OPTION = /^(?:-C|--prefix|--dir|--cwd|--directory)(?:=(.*))?$/;
const EVERY_MEMBER = /^(?:-r|--recursive|-ws|--workspaces|workspaces)$/;
const SOME_MEMBERS = /^(?:--filter|-F|--workspace|-w|--scope|--projects?|workspace)(?:=|$)/;

/** `words` are as written, without launchers. */
export function openWrapper(files: ProjectFiles, words: string[], cwd: string): Wrapper | undefined {
  const [program = "", ...all] = words;
  const at = all.findIndex((word) => FOLDER_OPTION.test(word));
  const joined = FOLDER_OPTION.exec(all[at] ?? "")?.[1];
  const dir = at < 0 ? cwd : posix.join(cwd, unquoted(joined ?? all[at + 1] ?? "."));
  const args = at < 0 ? all : all.toSpliced(at, joined === undefined ? 2 : 1);
  if (program === "make") return makeTargets(files, args, dir);
  if (/^(?:npm|pnpm|yarn|bun|turbo|lerna|nx)$/.test(program)) return packageScript(files, program, args, dir);
  if (program === "node" && args[0] === "--run") return packageScript(files, "pnpm", args.slice(1), dir);
  if (/^(?:run-[sp]|npm-run-all2?)$/.test(program)) {
    const globs = args.filter((word) => /^[^-]/.test(word)).map(unquoted);
    const names = Object.keys(manifestOf(files, dir).scripts);
    return runningEach(
      files,
      globs.flatMap((glob) => names.filter((name) => picomatch(glob)(name))),
      dir,
    );
  }
  const path = /^(?:ba)?sh$/.test(program) ? all.find((word) => !word.startsWith("-")) : program;
  const text = path && /\/|\.sh$/.test(path) ? files.read(cwd, unquoted(path)) : "";
  if (!/^#!.*\b(?:ba)?sh\b/.test(text) || /(?:mvn|gradle)w$/.test(program)) return undefined;
  return { name: posix.parse(path ?? "").name, isPackageScript: false, scripts: [{ text, cwd }] };
}

export function unquoted(word: string): string {
  return word.replace(/["']/g, "");
}

function packageScript(
  files: ProjectFiles,
  program: string,
  args: string[],
  cwd: string,
): Wrapper | undefined {
  const dir = foldersUpFrom(cwd).find((folder) => files.has(folder, "package.json")) ?? cwd;
  const { scripts } = manifestOf(files, dir);
  if (program === "bun" && args[0] === "test") return undefined;
  const isRecursive = /^(?:turbo|lerna|nx)$/.test(program) || args.some((word) => EVERY_MEMBER.test(word));
  if (isRecursive || args.some((word) => SOME_MEMBERS.test(word))) return memberScripts(files, args, dir);

  const at = args.findIndex((word) => !/^(?:-|run(?:-script)?$)/.test(word));
  const name = unquoted(args[at] ?? "").replace(/^t$/, "test");
  // pnpm takes a regular expression. Only its plain forms are read.
  const prefix = /^\/\^([\w:-]+)(?:\.[*+])?\/$/.exec(name)?.[1];
  if (prefix)
    return runningEach(
      files,
      Object.keys(scripts).filter((each) => each.startsWith(prefix)),
      dir,
    );
  if (!Object.hasOwn(scripts, name) || /^(?:install|ci)$/.test(args[0] ?? "")) return undefined;
  const rest = args.slice(at + 1);
  const passed = program === "npm" ? (rest.includes("--") ? rest.slice(rest.indexOf("--")) : []) : rest;
  const main = [scripts[name], ...passed.filter((word) => word !== "--")].join(" ");
  const texts = [scripts[`pre${name}`], main, scripts[`post${name}`]];
  return {
    name,
    isPackageScript: true,
    scripts: texts.flatMap((text) => (text ? [{ text, cwd: dir }] : [])),
  };
}

function memberScripts(files: ProjectFiles, args: string[], dir: string): Wrapper | undefined {
  const members = workspaceMembers(files, dir);
  const has = (member: string, name: string): boolean =>
    Object.hasOwn(manifestOf(files, member).scripts, name);
  const name = args.map(unquoted).findLast((word) => members.some((member) => has(member, word)));
  if (name === undefined) return undefined;
  const chosen = args.some((word) => SOME_MEMBERS.test(word))
    ? []
    : members.filter((member) => has(member, name));
  const text = `${managerOf(files, dir)} run ${name}`;
  return { name, isPackageScript: true, scripts: chosen.map((cwd) => ({ text, cwd })) };
}

function runningEach(files: ProjectFiles, names: string[], cwd: string): Wrapper {
  const manager = managerOf(files, installFolder(files, cwd) ?? cwd);
  const scripts = names.map((name) => ({ text: `${manager} run ${name}`, cwd }));
  return { name: "", isPackageScript: true, scripts };
}

function makeTargets(files: ProjectFiles, args: string[], cwd: string): Wrapper | undefined {
  const source =
    ["GNUmakefile", "makefile", "Makefile"].map((name) => files.read(cwd, name)).find(Boolean) ?? "";
  const text = source.replace(/\\\n\s*/g, " ");
  const variables = new Map([["MAKE", "make"]]);
  for (const [, name = "", operator, value = ""] of [
    ...text.matchAll(/^(?:export +)?(\w+) *([:?+]?=) *([^#\n]*)/gm),
    ...args.flatMap((word) => [...unquoted(word).matchAll(/^(\w+)(=)(.*)/g)]),
  ])
    variables.set(name, operator === "+=" ? `${variables.get(name) ?? ""} ${value}` : value.trim());
  // An included file may define what this one does not.
  const unknown = /^-?include /m.test(text) ? "$UNKNOWN" : "";
  const expand = (line: string, depth = 0): string =>
    line.replace(/\$\$|\$[({](\w+)[)}]/g, (match, name?: string) => {
      const value = name === undefined || depth > 5 ? match : variables.get(name);
      return value === match ? "$" : value === undefined ? unknown : expand(value, depth + 1);
    });

  const rules = [
    ...text.matchAll(/^([\w][^:=#\n]*)::?(?!=)([^=#\n]*)(?:#.*)?$((?:\n(?:\t.*|#.*|$))*)/gm),
  ].map(([, targets = "", needs = "", recipe = ""]) => ({
    targets: targets.trim().split(/\s+/),
    needs,
    recipe,
  }));
  const named = args.filter((word) => /^[a-z][^=]*$/i.test(word));
  const wanted = named.length > 0 ? named : (rules[0]?.targets.slice(0, 1) ?? []);
  const found = wanted.flatMap((name) => rules.filter(({ targets }) => targets.includes(name)));
  if (found.length === 0) return undefined;
  const lines = found.flatMap(({ needs, recipe }) => [
    ...(expand(needs).match(/[^\s|]+/g) ?? [])
      .filter((name) => !files.has(cwd, name) || !name.includes("."))
      .map((name) => `make ${name}`),
    ...(recipe.match(/^\t.*/gm) ?? []).map((line) =>
      expand(line.replace(/^\t[@+ ]*/, "").replace(/^-(.*)/, "$1 || true")),
    ),
  ]);
  return {
    name: wanted.join("-"),
    isPackageScript: false,
    scripts: lines.map((line) => ({ text: line, cwd })),
  };
}
