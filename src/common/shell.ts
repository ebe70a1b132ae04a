// Lists the commands that a shell script runs, and works out for each whether its failure fails the script.
import { posix } from "node:path";
import {
  type AndOr,
  type Command,
  forEachChild,
  type If,
  parse,
  type Pipeline,
  type Statement,
  type SyntaxNode,
} from "unbash";

export interface ShellCommand {
  /** Unquoted, with leading assignments and without redirections. Variables are not expanded. */
  words: string[];
  /** Relative to the folder in which the script starts. */
  cwd: string;
  /** Whether the script can succeed although this command fails. */
  failureIgnored: boolean;
}

interface WrittenCommand extends ShellCommand {
  /** The words as they are written, with their quotes. */
  written: string[];
}

export interface ShellScript {
  commands: WrittenCommand[];
  /** False after a syntax error, or if the script is too large to follow. `commands` may then be wrong. */
  complete: boolean;
}

export interface ParseShellOptions {
  /** The script starts as if under `set -e`. */
  errexit?: boolean;
  /** Another script loads this one, and may call any of its functions. */
  sourced?: boolean;
}

/** The state of one shell process. A subshell gets a copy. */
interface ShellState {
  cwd: string;
  errexit: boolean;
  pipefail: boolean;
  /** Whether the script fails when this process exits with an error. */
  exitCounts: boolean;
  /** A trap replaces the exit status with 0. */
  trapped: boolean;
}

/** Where a node stands in the script. A status "counts" if it makes the whole script fail. */
interface Position {
  shell: ShellState;
  failureCounts: boolean;
  /** True only in a condition whose success leads to an error, as in `if ! test; then exit 1; fi`. */
  successCounts?: boolean;
  /** `set -e` does not apply in a condition, or to the left of `&&` and `||`. */
  inCondition?: boolean;
  /** The next statement reads `PIPESTATUS`. */
  pipeStatusRead?: boolean;
  /** The function call that the node is in. */
  call?: { args: string[]; failureCounts: boolean; depth: number };
}

/** How a node is certain to end. `jumps` is `return`, `break` or `continue`. */
type ScriptExit = "succeeds" | "fails" | "exits" | "jumps" | "unknown";

const MAX_VISITS = 50_000;
const MAX_CALL_DEPTH = 16;

export function parseShell(
  source: string,
  { errexit = false, sourced = false }: ParseShellOptions = {},
): ShellScript {
  const script = parse(source);
  const walker = new ScriptWalker(descendantsOf(script));
  errexit ||= / -\w{0,8}e/.test(script.shebang ?? "");
  const shell = { cwd: ".", errexit, pipefail: false, exitCounts: true, trapped: false };
  walker.list(script.commands, { shell, failureCounts: true });
  // A command such as "$1" may name any function.
  if (sourced || walker.commands.some(({ words: [name = ""] }) => /^[^/=]*\$[^/]*$/.test(name)))
    walker.callUnusedFunctions({ shell, failureCounts: true });
  return { commands: walker.commands, complete: walker.complete };
}

/** Splits a list of options as a shell would. Text that is not valid shell is split at white space. */
export function shellWords(text: string): string[] {
  const { commands, complete } = parseShell(`: ${text.replace(/\r?\n/g, " ")}`);
  return complete ? commands.flatMap(({ words }) => words).slice(1) : text.split(/\s+/);
}

export function quoteWord(word: string): string {
  return /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}

/** Whether a script is only commands in a row, so that they can be run one by one to the same effect. */
export function isCommandList(source: string): boolean {
  return descendantsOf(parse(source)).every((node) => {
    if (node.type === "AndOr") return !node.operators.includes("||");
    if (node.type === "Statement") return !node.background;
    return (
      !hasSyntaxError(node) &&
      /^(?:Script|Command|Word|Assignment|Literal|\w+Quoted|BraceExpansion|Glob)$/.test(node.type)
    );
  });
}

class ScriptWalker {
  readonly commands: WrittenCommand[] = [];
  complete: boolean;
  private readonly functions = new Map<string, SyntaxNode>();
  private readonly called = new Set<string>();
  private readonly variablesRead: Set<string>;
  private readonly waitsForJob: boolean;
  private visits = 0;

  constructor(nodes: SyntaxNode[]) {
    this.complete = !nodes.some(hasSyntaxError);
    this.variablesRead = new Set(nodes.flatMap(variableReadBy));
    // Without arguments, `wait` succeeds whatever the jobs did.
    this.waitsForJob = nodes.some(
      (node) => node.type === "Command" && node.name?.value === "wait" && node.args.length > 0,
    );
  }

  list(statements: readonly Statement[], at: Position): ScriptExit {
    let ending: ScriptExit = "succeeds";
    for (const [index, { command, background }] of statements.entries()) {
      const next = statements[index + 1];
      const here = next ? this.before(next, at) : at;
      if (background) this.subshell(command, here, this.waitsForJob);
      ending = background ? "succeeds" : this.visit(command, here);
      if (ending === "exits" || ending === "jumps") break;
    }
    return ending;
  }

  callUnusedFunctions(at: Position): void {
    for (const [name, body] of this.functions)
      if (!this.called.has(name))
        this.visit(body, { ...at, call: { args: [], failureCounts: true, depth: 1 } });
  }

  /** A statement that is not the last of its list passes on its status only if the `next` one reads it. */
  private before(next: Statement, at: Position): Position {
    const { command } = next;
    const words = command.type === "Command" ? wordsOf(command) : [];
    const [, variable] = /^(\w+)=/.exec(words.length === 1 ? words.join() : "") ?? [];
    // Printing a status, or saving it in a variable that is never read, does not act on it.
    const discards = variable ? !this.variablesRead.has(variable) : /^(?:echo|printf)$/.test(words[0] ?? "");
    const read = discards ? [] : descendantsOf(next).flatMap(variableReadBy);
    const pipeStatusRead = read.includes("PIPESTATUS");
    const isRead = pipeStatusRead || read.includes("?") || /^(?:exit|return)$/.test(words.join(" "));
    const failureCounts = isRead && (at.inCondition ? at.failureCounts : at.shell.exitCounts);
    return { ...at, failureCounts, successCounts: false, pipeStatusRead };
  }

  private visit(node: SyntaxNode, at: Position): ScriptExit {
    if (this.isOverLimit(at)) return "unknown";
    switch (node.type) {
      case "Command":
        return this.command(node, at);
      case "Script":
      case "CompoundList":
        return this.list(node.commands, at);
      case "BraceGroup":
        return this.visit(node.body, at);
      case "Subshell":
        return this.subshell(node.body, at, counts(at));
      case "Redirected":
        for (const redirect of node.redirects) this.visit(redirect, ignoring(at));
        return this.visit(node.command, at);
      case "Pipeline":
        return this.pipeline(node, at);
      case "AndOr":
        return this.andOr(node, at);
      case "If":
        return this.branches([node, ...node.elif], node.else, at);
      case "While":
        if (this.visit(node.clause, ignoring(at)) !== (node.kind === "while" ? "fails" : "succeeds"))
          this.visit(node.body, at);
        return "unknown";
      case "Function":
        this.functions.set(node.name.value, node.body);
        return "succeeds";
      case "CommandExpansion":
      case "ArithmeticCommandExpansion":
      case "ProcessSubstitution":
        if (node.script) this.subshell(node.script, at, node.type === "CommandExpansion" && counts(at));
        return "unknown";
      case "Coproc":
        this.subshell(node.body, at, false);
        return "unknown";
      default:
        // The body of a `for` or a `case` may run, and any word may hold a command substitution.
        forEachChild(node, (child) => this.visit(child, at));
        return "unknown";
    }
  }

  private subshell(node: SyntaxNode, at: Position, exitCounts: boolean): ScriptExit {
    const ending = this.visit(node, { ...at, shell: { ...at.shell, exitCounts }, failureCounts: exitCounts });
    return ending === "exits" || ending === "jumps" ? "unknown" : ending;
  }

  private pipeline(node: Pipeline, outer: Position): ScriptExit {
    const negated = node.prefixes.filter(({ type }) => type === "Negation").length % 2 === 1;
    const at = negated ? { ...ignoring(outer), failureCounts: outer.successCounts ?? false } : outer;
    let ending: ScriptExit = "unknown";
    for (const command of node.commands) {
      const setsStatus = command === node.commands.at(-1) || at.shell.pipefail || at.pipeStatusRead === true;
      ending =
        node.commands.length === 1
          ? this.visit(command, at)
          : this.subshell(command, at, setsStatus && counts(at));
    }
    if (negated && ending === "succeeds") return "fails";
    return negated && ending === "fails" ? "succeeds" : ending;
  }

  private andOr({ commands, operators }: AndOr, at: Position): ScriptExit {
    const positionOf = (index: number): Position =>
      index === operators.length ? at : { ...at, inCondition: true };
    let ending: ScriptExit = "unknown";
    for (const [index, command] of commands.entries()) {
      const skippedAfter = operators[index - 1] === "&&" ? "fails" : "succeeds";
      if (ending === skippedAfter) continue;
      // A failure skips ahead to the next `||`.
      const fallbackAt = operators.indexOf("||", index) + 1;
      const fallback = fallbackAt > 0 ? commands[fallbackAt] : undefined;
      const failureCounts = fallback
        ? this.reportsFailure(fallback, positionOf(fallbackAt))
        : at.failureCounts;
      const own = this.visit(command, { ...positionOf(index), failureCounts });
      const isCertainToRun: boolean = index === 0 || ending !== "unknown";
      ending = isCertainToRun || own === skippedAfter ? own : "unknown";
      if (ending === "exits" || ending === "jumps") break;
    }
    return ending;
  }

  private branches(
    branches: Pick<If, "clause" | "then">[],
    otherwise: SyntaxNode | undefined,
    at: Position,
  ): ScriptExit {
    const endings = new Set<ScriptExit>();
    const common = (last: ScriptExit): ScriptExit => (endings.add(last).size === 1 ? last : "unknown");
    for (const { clause, then } of branches) {
      const condition = this.visit(clause, {
        ...ignoring(at),
        failureCounts: otherwise !== undefined && this.reportsFailure(otherwise, at),
        successCounts: this.reportsFailure(then, at),
      });
      if (condition === "exits" || condition === "jumps") return common(condition);
      if (condition === "succeeds") return common(this.visit(then, at));
      if (condition !== "fails") endings.add(this.visit(then, at));
    }
    return common(otherwise ? this.visit(otherwise, at) : "succeeds");
  }

  private command(node: Command, at: Position): ScriptExit {
    // `out=$(cmd)` has the status of cmd, and `echo $(cmd)` does not.
    forEachChild(node, (child) => this.visit(child, node.name ? ignoring(at) : at));
    const { shell, call } = at;
    const words = wordsOf(node).flatMap((word) =>
      call && /^\$(?:[@*]|\{[@*]\})$/.test(word) ? call.args : [word],
    );
    const [name = "", ...args] = words.slice(node.prefix.filter(({ type }) => type === "Assignment").length);
    const body = this.functions.get(name);
    if (body) {
      this.called.add(name);
      const ending = this.visit(body, inCall(at, args));
      return ending === "jumps" ? "unknown" : ending;
    }

    applyBuiltin(shell, name, args);
    const replacesShell = name === "exec" && args.length > 0;
    const failureIgnored = shell.trapped || !(replacesShell ? shell.exitCounts : counts(at));
    const where = { cwd: shell.cwd, failureIgnored };
    if (words.length > 0) this.commands.push({ words, written: writtenWordsOf(node), ...where });
    for (const each of scriptsOnStdin(node, words))
      this.commands.push({ words: each, written: each.map(quoteWord), ...where });
    if (name === "exit" || replacesShell) return "exits";
    if (/^(?:return|break|continue)$/.test(name)) return "jumps";
    if (/^(?:true|:|echo|printf)$/.test(name)) return "succeeds";
    return name === "false" ? "fails" : "unknown";
  }

  /** Whether an error handler, such as the right side of `||`, makes the script fail. */
  private reportsFailure(node: SyntaxNode, at: Position): boolean {
    if (this.isOverLimit(at)) return false;
    switch (node.type) {
      case "Command":
        return this.commandReportsFailure(node, at);
      case "CompoundList":
        for (const [index, { command }] of node.commands.entries()) {
          const text = command.type === "Command" ? wordsOf(command).join(" ") : "";
          // After another command, a bare `exit` passes on that command's status.
          if (index > 0 && /^(?:exit|return)(?: \$\?)?$/.test(text)) return false;
          const isLast = index === node.commands.length - 1;
          if (this.reportsFailure(command, isLast ? at : { ...at, failureCounts: false })) return true;
          if (/^(?:exit|return) /.test(text)) return false;
        }
        return false;
      case "BraceGroup":
        return this.reportsFailure(node.body, at);
      case "Subshell":
        return counts(at) && this.reportsFailure(node.body, { ...at, failureCounts: true });
      case "Redirected":
        return this.reportsFailure(node.command, at);
      case "AndOr":
        return node.commands.slice(-1).some((last) => this.reportsFailure(last, at));
      case "ArithmeticCommand":
        // A count of failures, as in `((failed++))`.
        return at.shell.exitCounts && /\+[+=]/.test(node.body);
      default:
        return false;
    }
  }

  private commandReportsFailure(node: Command, at: Position): boolean {
    // A failure that is saved in a variable counts if the script reads that variable.
    if (!node.name)
      return (
        at.shell.exitCounts &&
        node.prefix.some((each) => each.type === "Assignment" && this.variablesRead.has(each.name))
      );
    const name = node.name.value;
    const body = this.functions.get(name);
    if (body) return this.reportsFailure(body, inCall(at, []));
    if (name === "false") return counts(at);
    if (Number(wordsOf(node)[1]) % 256 === 0) return false;
    if (name === "return") return at.call?.failureCounts ?? at.shell.exitCounts;
    // `die` and `fail` are the usual names of helpers that a sourced file defines.
    return at.shell.exitCounts && /^(?:exit|die|fail\w*)$/.test(name);
  }

  private isOverLimit({ call }: Position): boolean {
    this.visits += 1;
    const isOver = this.visits > MAX_VISITS || (call?.depth ?? 0) > MAX_CALL_DEPTH;
    if (isOver) this.complete = false;
    return isOver;
  }
}

/** Whether the script fails when a command at this position does. */
function counts({ shell, failureCounts, inCondition }: Position): boolean {
  return failureCounts || (shell.errexit && !inCondition && shell.exitCounts);
}

function ignoring(at: Position): Position {
  return { ...at, failureCounts: false, successCounts: false, inCondition: true };
}

function inCall(at: Position, args: string[]): Position {
  const failureCounts = counts(at);
  return { ...at, failureCounts, call: { args, failureCounts, depth: (at.call?.depth ?? 0) + 1 } };
}

function applyBuiltin(shell: ShellState, name: string, args: string[]): void {
  const [first = ""] = args;
  if (name === "cd" && first && !first.includes("$")) shell.cwd = posix.join(shell.cwd, first);
  if (name === "trap" && args.some((signal) => /^(?:EXIT|ERR|0)$/i.test(signal)))
    shell.trapped ||= parseShell(first).commands.some(({ words }) => words.join(" ") === "exit 0");
  if (name !== "set") return;
  for (const [index, arg] of args.entries()) {
    if (arg === "--") break;
    const option = /^[-+]\w*o$/.test(arg) ? args[index + 1] : undefined;
    if (option === "errexit" || /^[-+]\w*e/.test(arg)) shell.errexit = arg.startsWith("-");
    if (option === "pipefail") shell.pipefail = arg.startsWith("-");
  }
}

/** A heredoc is data, unless a shell reads it. `sh -e <<EOF` is then listed as `sh -e -c BODY` too. */
function scriptsOnStdin({ redirects }: Command, words: string[]): string[][] {
  const start = words.findLastIndex((word) => /(?:^|\/)(?:ba|da|z)?sh$/.test(word));
  if (start < 0 || !words.slice(start + 1).every((word) => /^-|^pipefail$/.test(word))) return [];
  return redirects.flatMap((redirect) => {
    if (redirect.type === "Redirect") return [];
    const body = redirect.type === "HereDoc" ? redirect.body.text : (redirect.target?.value ?? "");
    return [[...words.slice(start), "-c", body]];
  });
}

function wordsOf({ prefix, name, args }: Command): string[] {
  return [...prefix, ...(name ? [name] : []), ...args].flatMap((node) => {
    if (node.type === "Word") return [node.value];
    if (node.type !== "Assignment") return [];
    return [node.value.type === "Word" ? `${node.name}=${node.value.value}` : node.text];
  });
}

function writtenWordsOf({ prefix, name, args }: Command): string[] {
  return [...prefix, ...(name ? [name] : []), ...args].flatMap((node) =>
    node.type === "Word" || node.type === "Assignment" ? [node.text] : [],
  );
}

function variableReadBy(node: SyntaxNode): string[] {
  if (node.type === "SimpleExpansion") return [node.text.slice(1)];
  if (node.type === "ParameterExpansion") return [node.parameter];
  return node.type === "ArithmeticWord" ? [node.value.replace(/^\$/, "")] : [];
}

/** A shell accepts a heredoc that is never closed, but the rest of the script is then lost in it. */
function hasSyntaxError(node: SyntaxNode): boolean {
  return node.type === "Script" ? Boolean(node.errors?.length) : node.type === "HereDoc" && !node.closing;
}

function descendantsOf(root: SyntaxNode): SyntaxNode[] {
  const nodes = [root];
  for (const node of nodes) forEachChild(node, (child) => nodes.push(child));
  return nodes;
}
