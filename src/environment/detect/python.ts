import { parse, TomlError } from "smol-toml";
import { z } from "zod";
import { SetupError } from "../../common/errors.js";
import type { ProjectFiles } from "./files.js";

const table = z.record(z.string(), z.unknown()).catch({});
const pyprojectSchema = z.object({
  project: z.object({ "optional-dependencies": table }).optional().catch(undefined),
  "dependency-groups": table,
  tool: table,
});

const REQUIREMENTS = /^(?:(?:dev|tests?)[-_])?requirements(?:[-_.](?:dev|tests?|testing))?\.txt$/;
const TEST_GROUPS = ["test", "tests", "testing", "dev"];

export function pythonManifests(files: ProjectFiles, dir: string): string[] {
  const known = /^(?:pyproject\.toml|setup\.(?:py|cfg)|tox\.ini|pytest\.ini|conftest\.py|manage\.py)$/;
  return files.list(dir).filter((name) => known.test(name) || REQUIREMENTS.test(name));
}

/**
 * The dependencies go into .venv with `install`. The project's own package is built from source, so it
 * goes in with `setup`. `ci` holds the words of the commands that CI installs with.
 */
export function pythonInstall(
  files: ProjectFiles,
  dir: string,
  ci: string[][],
): { install: string[]; setup: string[] } {
  const { project, tool, "dependency-groups": groups } = pyprojectOf(files, dir);
  const testGroup = (names: object = {}): string[] => TEST_GROUPS.filter((name) => name in names).slice(0, 1);
  const [group, extra] = [testGroup(groups), testGroup(project?.["optional-dependencies"])];
  const selectionOf = (program: string): string[] | undefined =>
    ci
      .find(([name]) => name === program)
      ?.join(" ")
      .match(/--all-(?:extras|groups|packages)|(?:--(?:extras?|group|with)|-E)[ =][\w,-]+/g) ?? undefined;

  if (files.has(dir, "uv.lock")) {
    const wanted = [...group.map((name) => `--group ${name}`), ...extra.map((name) => `--extra ${name}`)];
    const sync = ["uv sync --frozen", ...(selectionOf("uv") ?? wanted)].join(" ");
    return { install: [`${sync} --no-install-workspace`], setup: [sync] };
  }
  if (files.has(dir, "poetry.lock") || "poetry" in tool) {
    const poetry = ["POETRY_VIRTUALENVS_IN_PROJECT=true poetry install", ...(selectionOf("poetry") ?? [])];
    return { install: [`${poetry.join(" ")} --no-root`], setup: [poetry.join(" ")] };
  }

  const isPackage = files.has(dir, "setup.py") || project !== undefined;
  const fromCi = ci.flatMap(([name, , ...args]) => (/^pip3?$/.test(name ?? "") ? [args.join(" ")] : []));
  const needed = fromCi.filter((args) => /(?:^| )(?:-r|--requirement|--group|["']?\.)/.test(args));
  const own = [
    ...requirementFiles(files, dir).map((file) => `-r ${file}`),
    ...(isPackage ? [`-e ${extra.length > 0 ? `'.[${extra.join()}]'` : "."}`] : []),
    ...group.map((name) => `--group ${name}`),
  ];
  const lists = [...new Set(needed.length > 0 ? fromCi : [own.join(" ")])];
  // The pip that comes with a new venv may be too old for dependency groups.
  if (lists.join().includes("--group")) lists.unshift("--upgrade pip");
  const pip = ".venv/bin/python -m pip install";
  return {
    install: ["python3 -m venv .venv", ...lists.filter(Boolean).map((args) => `${pip} ${args}`)],
    setup: isPackage ? [`${pip} --no-deps -e .`] : [],
  };
}

/** Whether the project names pytest anywhere, or has test files and no other way to run them. */
export function pythonTestCommand(files: ProjectFiles, dir: string): string | undefined {
  const manifests = [...pythonManifests(files, dir), ...requirementFiles(files, dir)];
  if (manifests.some((name) => /pytest|conftest/.test(name + files.read(dir, name)))) return "pytest";
  if (files.has(dir, "manage.py")) return "python manage.py test";
  const folders = [dir, ...files.folders(dir, 2)];
  const hasTests = folders.some((path) =>
    files.list(path).some((name) => /^test_.*\.py$|_test\.py$/.test(name)),
  );
  return hasTests ? "pytest" : undefined;
}

/** The names that the install's files mention, to tell whether it brings a program. */
export function pythonDependencyText(files: ProjectFiles, dir: string): string {
  const locks = ["uv.lock", "poetry.lock"].filter((name) => files.has(dir, name));
  return (locks.length > 0 ? locks : requirementFiles(files, dir))
    .map((name) => files.read(dir, name))
    .join("\n");
}

function requirementFiles(files: ProjectFiles, dir: string): string[] {
  const nested = [...TEST_GROUPS.map((name) => `requirements/${name}.txt`), "tests/requirements.txt"];
  return [
    ...files.list(dir).filter((name) => REQUIREMENTS.test(name)),
    ...nested.filter((path) => files.has(dir, path)).slice(0, 1),
  ];
}

function pyprojectOf(files: ProjectFiles, dir: string): z.infer<typeof pyprojectSchema> {
  try {
    return pyprojectSchema.parse(parse(files.read(dir, "pyproject.toml")));
  } catch (error) {
    if (!(error instanceof TomlError)) throw error;
    throw new SetupError(`${dir}/pyproject.toml is not valid TOML, at line ${error.line}. Correct it.`);
  }
}
