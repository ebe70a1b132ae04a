// For each language: how to recognise a project, how to install it, and what to run if its CI does not say.
import { foldersUpFrom, type ProjectFiles } from "./files.js";
import { installFolder, managerOf, manifestOf, nodeInstall, workspaceMembers } from "./node-package.js";
import { pythonInstall, pythonManifests, pythonTestCommand } from "./python.js";

export const STACK_NAMES = ["node", "python", "go", "cargo", "maven", "gradle", "ruby"] as const;
export type StackName = (typeof STACK_NAMES)[number];

interface Stack {
  /** The top of the project that `cwd` belongs to, if there is one of this kind. */
  top(files: ProjectFiles, cwd: string): string | undefined;
  /** `ci` holds the words of the commands that CI installs with. */
  prepare(files: ProjectFiles, dir: string, ci: string[][]): { install: string[]; setup?: string[] };
  usualCommands(files: ProjectFiles, dir: string): string[];
}

export const STACKS: Record<StackName, Stack> = {
  node: {
    top: installFolder,
    prepare(files, dir, ci) {
      const manager = managerOf(
        files,
        dir,
        ci.flatMap(([program]) => program ?? []),
      );
      const flags = manager === "npm" ? ci.flat().filter((word) => word === "--legacy-peer-deps") : [];
      return { install: nodeInstall(files, dir, manager).map((line) => [line, ...new Set(flags)].join(" ")) };
    },
    usualCommands(files, dir) {
      const [manager, { scripts }] = [managerOf(files, dir), manifestOf(files, dir)];
      const isWorkspace = workspaceMembers(files, dir).length > 0;
      const test = ["test", "test:unit", "tests", "unit"].find((name) => name in scripts);
      // The members of a workspace usually import each other's built files.
      const wanted = [...(isWorkspace ? ["build"] : []), "lint", "typecheck", test ?? "test"];
      const commands = wanted
        .filter((name) => name in scripts)
        .map((name) => (name === "test" && manager !== "bun" ? `${manager} test` : `${manager} run ${name}`));
      if (test) return commands;
      if (isWorkspace) return [...commands, EACH_MEMBER[manager]];
      const usesBunTest = manager === "bun" && ["test", "tests"].some((name) => files.has(dir, name));
      return usesBunTest ? [...commands, "bun test"] : commands;
    },
  },
  python: {
    top: (files, cwd) => foldersUpFrom(cwd).find((dir) => pythonManifests(files, dir).length > 0),
    prepare: pythonInstall,
    usualCommands: (files, dir) => [pythonTestCommand(files, dir) ?? []].flat(),
  },
  go: {
    top: nearest("go.mod", "go.work"),
    prepare: () => ({ install: ["go mod download"] }),
    usualCommands(files, dir) {
      // `./...` stops at the edge of a module, so each module of a workspace is named.
      const modules = files.read(dir, "go.work").match(/(?<=^\s*(?:use\s+)?)\.[\w./-]*/gm) ?? ["."];
      const packages = modules.map((path) => `${path.replace(/\/$/, "")}/...`).join(" ");
      return [`go vet ${packages}`, `go test ${packages}`];
    },
  },
  cargo: {
    top: nearest("Cargo.toml"),
    prepare: () => ({ install: ["cargo fetch"] }),
    usualCommands: () => ["cargo test"],
  },
  maven: {
    top: nearest("pom.xml"),
    // Modules that depend on each other cannot be resolved before they are built, hence --fail-never.
    prepare: (files, dir) => ({
      install: [`${wrapperOr("mvn", files, dir)} --batch-mode --fail-never dependency:go-offline`],
    }),
    usualCommands: (files, dir) => [`${wrapperOr("mvn", files, dir)} --batch-mode verify`],
  },
  gradle: {
    top: nearest("settings.gradle", "settings.gradle.kts", "build.gradle", "build.gradle.kts"),
    prepare: (files, dir) => ({ install: [`${wrapperOr("gradle", files, dir)} --no-daemon dependencies`] }),
    usualCommands: (files, dir) => [`${wrapperOr("gradle", files, dir)} test`],
  },
  ruby: {
    top: nearest("Gemfile"),
    prepare: () => ({ install: ["bundle config set --local path vendor/bundle", "bundle install"] }),
    usualCommands(files, dir) {
      if (files.has(dir, "spec") && /rspec/.test(files.read(dir, "Gemfile") + files.list(dir, "spec").join()))
        return ["bundle exec rspec"];
      if (files.has(dir, ".rspec")) return ["bundle exec rspec"];
      if (!files.has(dir, "test")) return [];
      return files.has(dir, "bin/rails") ? ["bin/rails test"] : ["bundle exec rake test"];
    },
  },
};

const EACH_MEMBER = {
  npm: "npm run test --workspaces --if-present",
  pnpm: "pnpm --recursive run test",
  yarn: "yarn workspaces run test",
  bun: "bun run --workspaces test",
};

function nearest(...names: string[]): Stack["top"] {
  return (files, cwd) => foldersUpFrom(cwd).find((dir) => names.some((name) => files.has(dir, name)));
}

function wrapperOr(program: string, files: ProjectFiles, dir: string): string {
  return files.has(dir, `${program}w`) ? `./${program}w` : program;
}
