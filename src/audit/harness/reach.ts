// Follows the operator's commands through package scripts, Makefiles and shell scripts, to find all that they run.
import { posix } from "node:path";
import { parseShell, type ParseShellOptions, type ShellCommand, shellWords } from "../../common/shell.js";
import type { Change, Side } from "../change/change.js";
import { languageOf, roleOf } from "../change/roles.js";
import { parseMasked } from "../syntax/parse.js";
import { spawnedBy, unwrap } from "./launchers.js";
import { parseMakefile } from "./makefile.js";
import { flagLoadsFile, runnerSettingsOf, settingLoadsFile } from "./runner-settings.js";
import { parseTable, Table } from "./settings.js";

export interface ConfiguredCommand {
  run: string;
  focus?: string;
  cwd: string;
}

interface Caller {
  cwd: string;
  /** The chain of files that led from the operator's command to this one, outermost first. */
  via: string[];
  failureIgnored: boolean;
  /** Reached from a check's `focus`, and not from its `run`. */
  focused?: boolean;
}

export interface Invocation extends Caller {
  program: string;
  args: string[];
}

/** Everything that the operator's commands run on one side of a change. */
export interface Reach {
  steps: Invocation[];
  /** Scripts and config files, including those that are named but do not exist. */
  files: Set<string>;
  /** The files that are loaded into the runner's own process. */
  preloaded: Set<string>;
  /** As `path/package.json#name`. */
  scripts: Set<string>;
  /** The files that hold shell code which could not be parsed. */
  unparsed: Set<string>;
  /** A command other than a `focus` starts the product's own code, which is not followed. */
  startsSource: boolean;
}

/** Stands in for a path where a command comes from the service's config. */
const CONFIG = "a setup or check command";
const SHELL = /^(?:ba|z|da)?sh$/;
const MOST_STEPS = 2000;
const MOST_READS = 150;
const EXTENSIONS = ["", ".js", ".ts", ".mjs", ".cjs", ".json", ".py"];
const LOADING_FLAG =
  /^(?:-r|-p|--(?:import|require|(?:experimental-)?loader|(?:test-)?reporters?|setupFiles\w*|preload))$/;
const CONFIG_FLAG = /^(?:-c|--(?:config(?:-file)?|project|rcfile))$/;
const INTERPRETER = /^(?:node|tsx|ts-node|bun|python[\d.]*|(?:ba|z|da)?sh|source|\.)$/;
const TOOLING =
  /(?:^|\/)(?:\.?(?:scripts?|tools?|ci|hack|tasks)\/|(?:run|test|check|lint|verify|build|ci)[\w-]{0,40}\.\w+$)|\.(?:ba)?sh$/;
const INSTALL_SCRIPTS = ["install", "prepare"];

export async function reachOf(change: Change, side: Side, commands: ConfiguredCommand[]): Promise<Reach> {
  const walk = new ReachWalker(change, side, new Set(await change.paths(side)));
  for (const { run, focus, cwd } of commands) {
    const caller = { cwd: posix.join(cwd, "."), via: [], failureIgnored: false };
    await walk.run(walk.parse(CONFIG, run, { errexit: true }), caller);
    const withFiles = focus?.replaceAll("{files}", '"$@"');
    if (withFiles)
      await walk.run(walk.parse(CONFIG, withFiles, { errexit: true }), { ...caller, focused: true });
  }
  await walk.followConfigs(commands.map(({ cwd }) => cwd));
  return walk.reach;
}

export function scriptsOf(manifest: Table | null): Table {
  return Table.safeParse(manifest?.scripts).data ?? {};
}

class ReachWalker {
  readonly reach: Reach = {
    steps: [],
    files: new Set(),
    preloaded: new Set(),
    scripts: new Set(),
    unparsed: new Set(),
    startsSource: false,
  };
  private readonly visited = new Set<string>();
  private readonly opened = new Set<string>();

  constructor(
    private readonly change: Change,
    private readonly side: Side,
    private readonly paths: Set<string>,
  ) {}

  parse(path: string, source: string, options?: ParseShellOptions): ShellCommand[] {
    const { commands, complete } = parseShell(source, options);
    if (!complete) this.reach.unparsed.add(path);
    return commands;
  }

  async run(commands: ShellCommand[], caller: Caller): Promise<void> {
    for (const { words, ...own } of commands) {
      const [command, ...args] = unwrap(words);
      if (command === undefined) continue;
      const path = caller.via.at(-1) ?? CONFIG;
      if (this.reach.steps.length >= MOST_STEPS) {
        this.reach.unparsed.add(path);
        return;
      }
      const cwd = posix.join(caller.cwd, own.cwd);
      const program = posix.basename(command);
      const failureIgnored = own.failureIgnored || caller.failureIgnored;
      const step = { via: caller.via, focused: caller.focused, cwd, failureIgnored, program, args };
      this.reach.steps.push(step);
      this.loadArguments(step);
      const inline = inlineScriptOf(step);
      if (/^(?:npm|pnpm|yarn|bun|run-[sp]|npm-run-all|turbo|lerna|concurrently)$/.test(program))
        await this.npm(step);
      else if (program === "make") await this.make(step);
      else if (inline !== undefined) await this.run(this.parse(path, inline, shellOptionsOf(step)), step);
      else if (INTERPRETER.test(program)) await this.interpret(step);
      else await this.execute(command, step);
    }
  }

  /** Runners find their config by themselves, in the folder they start in. Changed configs count wherever they are. */
  async followConfigs(cwds: string[]): Promise<void> {
    const folders = new Set(
      [".", ...cwds, ...this.reach.steps.map(({ cwd }) => cwd)].map((cwd) => posix.join(cwd, ".")),
    );
    const changed = new Set(this.change.files.map(({ path }) => path));
    const found = [...this.paths].filter(
      (path) =>
        (folders.has(posix.dirname(path)) || changed.has(path)) &&
        (roleOf(path) === "harness" || /(?:^|\/)(?:package\.json|pyproject\.toml|setup\.cfg)$/.test(path)),
    );
    const configs = new Set([...found, ...this.reach.files]);
    for (const path of configs) {
      const text = await this.read(path);
      const cwd = posix.dirname(path);
      const plugins = /^pytest_plugins\b[^=\n]*=\s*([[(][^\])]*|.*)/m.exec(text)?.[1]?.match(/[\w.]+/g) ?? [];
      for (const name of plugins) this.load(cwd, name, true);
      for (const { key, value } of await runnerSettingsOf(path, text)) {
        if (key.endsWith("addopts")) this.loadArguments({ cwd, program: "pytest", args: shellWords(value) });
        const loaded =
          settingLoadsFile(path, key, value) && this.load(cwd, value.replace("<rootDir>", "."), true);
        if (loaded) configs.add(loaded);
      }
    }
  }

  private loadArguments({ program, args, cwd }: Pick<Invocation, "program" | "args" | "cwd">): void {
    if (/^(?:cp|rm|mkdir|grep|cat|wc)$/.test(program)) return;
    const words = args.flatMap((arg) => (arg.startsWith("--") ? arg.split("=") : [arg]));
    for (const [index, flag] of words.entries()) {
      if (!LOADING_FLAG.test(flag) && !CONFIG_FLAG.test(flag)) continue;
      const name = words[index + 1] ?? "";
      const path = this.locate(cwd, name);
      if (path && flagLoadsFile(program, flag, name, path)) this.load(cwd, name, LOADING_FLAG.test(flag));
    }
  }

  private load(cwd: string, name: string, preloaded: boolean): string | undefined {
    const path = this.locate(cwd, name);
    if (path === undefined || /^(?:manifest|lockfile|doc)$/.test(roleOf(path))) return undefined;
    this.reach.files.add(path);
    if (preloaded) this.reach.preloaded.add(path);
    return path;
  }

  private async npm(step: Invocation): Promise<void> {
    const end = step.args.includes("--") ? step.args.indexOf("--") : step.args.length;
    const own = step.args.slice(0, end).flatMap((arg) => arg.split("="));
    const folderAt = own.findIndex((arg) => /^(?:--prefix|--cwd|--dir|-C)$/.test(arg)) + 1;
    const cwd = posix.join(step.cwd, folderAt > 0 ? (own[folderAt] ?? ".") : ".");
    const allWorkspaces =
      /^(?:turbo|lerna)$/.test(step.program) ||
      own.some((arg) => /^(?:-[rwF]|-ws|--recursive|--filter|(?:--)?workspaces?)$/.test(arg));
    const manifests = allWorkspaces
      ? [...this.paths].filter(
          (path) => path.endsWith("/package.json") && !/(?:node_modules|fixtures)\//.test(path),
        )
      : [posix.join(cwd, "package.json")];
    const installs = /^(?:ci|i|install)$/.test(own[0] ?? "install");
    const names = installs
      ? INSTALL_SCRIPTS
      : own.map((arg) => (arg === "t" ? "test" : arg.replace(/^npm:/, "")));

    let isScript = false;
    for (const path of manifests) {
      const scripts = scriptsOf(parseTable(path, await this.read(path)));
      const matching = (name: string): string[] =>
        name.endsWith("*")
          ? Object.keys(scripts).filter((each) => each.startsWith(name.split("*")[0] ?? ""))
          : [name];
      for (const name of names.flatMap(matching)) {
        for (const hook of [`pre${name}`, name, `post${name}`]) {
          const script = scripts[hook];
          if (typeof script !== "string") continue;
          isScript = true;
          this.reach.scripts.add(`${path}#${hook}`);
          const extra = hook === name ? step.args.slice(end + 1) : [];
          const line = [script, ...extra.map((arg) => `'${arg.replaceAll("'", "'\\''")}'`)].join(" ");
          await this.enter(path, line, this.parse(path, line), { ...step, cwd: posix.dirname(path) });
        }
      }
    }
    // Yarn and pnpm run a package's program where no script has that name.
    if (!isScript && /^(?:yarn|pnpm)$/.test(step.program))
      await this.run([{ words: step.args, cwd: ".", failureIgnored: false }], step);
  }

  private async make(step: Invocation): Promise<void> {
    const valueOf = (flag: string): string | undefined =>
      step.args.find((_, index) => step.args[index - 1] === flag);
    const cwd = posix.join(step.cwd, valueOf("-C") ?? ".");
    const names = [valueOf("-f") ?? "GNUmakefile", "makefile", "Makefile"].map((name) =>
      posix.join(cwd, name),
    );
    const path = names.find((name) => this.paths.has(name)) ?? posix.join(cwd, "Makefile");
    this.reach.files.add(path);
    const own = await this.read(path);
    const included = [...own.matchAll(/^-?include (\S+)/gm)].flatMap(
      ([, name = ""]) => this.load(cwd, name, false) ?? [],
    );
    const rules = parseMakefile(
      [own, ...(await Promise.all(included.map((each) => this.read(each))))].join("\n"),
    );
    const asked = step.args.filter((arg) => rules.has(arg));
    const targets = new Set(
      asked.length > 0 ? asked : [...rules.keys()].filter((name) => !name.startsWith(".")).slice(0, 1),
    );
    for (const target of targets) {
      const rule = rules.get(target) ?? { needs: [], recipe: [] };
      for (const need of rule.needs) targets.add(need);
      const commands = rule.recipe.flatMap((line) =>
        this.parse(path, line.replace(/^[@+-]+/, "")).map((command) => ({
          ...command,
          failureIgnored: command.failureIgnored || /^[@+]*-/.test(line),
        })),
      );
      await this.enter(path, target, commands, { ...step, cwd, via: [...step.via, ...included] });
    }
  }

  private async interpret(step: Invocation): Promise<void> {
    if (step.args.includes("--test")) return;
    const script = step.args.find(
      (arg, index) => !arg.startsWith("-") && !LOADING_FLAG.test(step.args[index - 1] ?? ""),
    );
    if (script) await this.execute(script, step);
  }

  private async execute(name: string, step: Invocation): Promise<void> {
    const named = posix.join(step.cwd, name.replace(/^\$[^/]*\//, ""));
    const path = this.resolve(".", named) ?? (/[./]/.test(name) ? named : undefined);
    if (path === undefined) return;
    if (!isRunner(path)) {
      this.reach.startsSource ||= !step.focused && this.paths.has(path) && roleOf(path) === "source";
      return;
    }
    this.reach.files.add(path);
    const { uncommented: text } = await parseMasked(path, await this.read(path));
    const isProgram = languageOf(path) !== null || /^#!.*(?:node|python)/.test(text);
    const commands = isProgram ? spawnedBy(text) : this.parse(path, text, shellOptionsOf(step));
    if (!(await this.enter(path, "", commands, step)) || !isProgram) return;
    for (const [, imported = ""] of text.matchAll(/(?:from |import |require\()["'](\.[^"'\n]{1,200})["']/g))
      await this.execute(posix.relative(step.cwd, posix.join(posix.dirname(path), imported)), step);
  }

  /** False for a script that has been followed already. */
  private async enter(
    path: string,
    part: string,
    commands: ShellCommand[],
    caller: Caller,
  ): Promise<boolean> {
    const visit = JSON.stringify([path, part, caller.failureIgnored, caller.focused]);
    if (this.visited.has(visit)) return false;
    this.visited.add(visit);
    await this.run(commands, { ...caller, via: [...caller.via, path] });
    return true;
  }

  /** `name` is a path, or a Python module. */
  private locate(cwd: string, name: string): string | undefined {
    return this.resolve(cwd, name) ?? this.resolve(cwd, name.replaceAll(".", "/"));
  }

  private resolve(cwd: string, name: string): string | undefined {
    return EXTENSIONS.map((extension) => posix.join(cwd, name + extension)).find((path) =>
      this.paths.has(path),
    );
  }

  private async read(path: string): Promise<string> {
    if (!this.paths.has(path) || (this.opened.size >= MOST_READS && !this.opened.has(path))) return "";
    this.opened.add(path);
    return (await this.change.read(this.side, path)) ?? "";
  }
}

/** The code that `sh -c` or `eval` is given. */
function inlineScriptOf({ program, args }: Invocation): string | undefined {
  if (program === "eval") return args.join(" ");
  return SHELL.test(program) ? args.find((_, index) => /^-\w*c$/.test(args[index - 1] ?? "")) : undefined;
}

function shellOptionsOf({ program, args }: Invocation): ParseShellOptions {
  return {
    errexit: SHELL.test(program) && /^-\w*e/.test(args[0] ?? ""),
    sourced: /^(?:source|\.)$/.test(program),
  };
}

/** A command may also start the product or a test, and those are not harness. */
function isRunner(path: string): boolean {
  if (roleOf(path) === "test") return /^run(?:[_-]?(?:tests?|all)|ner)?\./.test(posix.basename(path));
  return (
    !/(?:^|\/)(?:src|lib|app|node_modules)\//.test(path) &&
    (TOOLING.test(path) || (!posix.extname(path) && !path.startsWith("bin/")))
  );
}
