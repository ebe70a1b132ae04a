import {
  type Document,
  type ErrorCode,
  isAlias,
  isMap,
  isNode,
  isScalar,
  isSeq,
  LineCounter,
  parseDocument,
  Scalar,
  visit,
  type YAMLError,
} from "yaml";
import { messageOf, SetupError } from "../common/errors.js";
import { readTextFile } from "./text-file.js";
import { formatPath, type KeyPath, type Problem } from "./validation/problems.js";

const QUOTE = 'Put the value in quotes if it holds ": " or starts with a symbol.';

// The parser's own messages may quote the source, and with it a secret.
const SYNTAX_ADVICE: Partial<Record<ErrorCode, string>> = {
  BAD_DQ_ESCAPE: "A backslash in double quotes starts an escape. Use single quotes.",
  BAD_INDENT: "Line this up with the entries beside it, and close every bracket.",
  BAD_SCALAR_START: QUOTE,
  BLOCK_AS_IMPLICIT_KEY: `Check the indentation of this line and the next. ${QUOTE}`,
  MISSING_CHAR: 'Look for a missing quote, bracket, comma or ": ".',
  MULTILINE_IMPLICIT_KEY: 'Write "key: value", with a space after the colon.',
  MULTIPLE_DOCS: 'The file must hold one document. Remove the "---".',
  TAB_AS_INDENT: "Indent with spaces, not tabs.",
  TAG_RESOLVE_FAILED: 'Put a value that starts with "!" in quotes.',
};

/** A YAML file that knows the line number of each key. */
export class YamlFile {
  /** Maps, lists, strings and nulls. The reader decides what is a number, so `base: 1.10` keeps its zero. */
  readonly data: unknown;
  readonly #lines = new LineCounter();
  readonly #document: Document;

  /** With `only`, it reads just those top-level keys, even if the rest is not valid YAML. */
  static async read(file: string, adviceIfMissing: string, only?: string[]): Promise<YamlFile> {
    const source = await readTextFile(file);
    if (source === undefined) throw new SetupError(`${file} does not exist. ${adviceIfMissing}`);
    return new YamlFile(file, only ? excerpt(source, only) : source);
  }

  private constructor(
    readonly file: string,
    private readonly source: string,
  ) {
    this.#document = parseDocument(source, {
      lineCounter: this.#lines,
      schema: "failsafe",
      customTags: ["null"],
      merge: true,
      uniqueKeys: false,
      logLevel: "error",
    });
    // Only the first syntax error is worth reading: the rest tend to follow from it.
    const [syntaxError] = [...this.#document.errors, ...this.#document.warnings];
    if (syntaxError) throw this.error([this.#syntaxProblem(syntaxError)]);
    this.refuse(this.#structureProblems(this.#document.contents, []));
    try {
      this.data = this.#document.toJS();
    } catch (error) {
      throw this.error([{ path: [], message: `${messageOf(error)}. Write the aliased values out.` }]);
    }
  }

  /** Throws if there are any problems. */
  refuse(problems: Problem[]): void {
    if (problems.length > 0) throw this.error(problems);
  }

  error(problems: Problem[]): SetupError {
    const lines = problems
      .map((problem) => ({ ...problem, line: problem.line ?? this.#locate(problem.path).line }))
      .toSorted((a, b) => a.line - b.line)
      .map(({ line, path, message }) =>
        [`${this.file}:${line}`, formatPath(path), this.#withHiddenCause(message, line)]
          .filter(Boolean)
          .join(": "),
      );
    return new SetupError([...new Set(lines)].join("\n"));
  }

  /** Maps a row of a text value, counted from 1, to its line in the file. Exact only for a `|` block. */
  lineWithin(path: KeyPath, row: number): number {
    const { node, line } = this.#locate(path);
    return isScalar(node) && node.type === Scalar.BLOCK_LITERAL ? this.#lineOf(node) + row : line;
  }

  /** A key that is missing gets the line of the nearest one above it. */
  #locate(path: KeyPath): { node: unknown; line: number } {
    let node: unknown = this.#document.contents;
    let line = 1;
    for (const key of path) {
      const entry = entriesOf(node).find((candidate) => candidate.key === key);
      if (!entry) return { node: undefined, line };
      node = entry.value;
      line = this.#lineOf(entry.start);
    }
    return { node, line };
  }

  #lineOf(node: unknown): number {
    return this.#lines.linePos(isNode(node) ? (node.range?.[0] ?? 0) : 0).line;
  }

  #textOf(line: number): string {
    return this.source.split("\n")[line - 1] ?? "";
  }

  /** YAML reads a no-break space as part of a word, which causes errors that are hard to see. */
  #withHiddenCause(message: string, line: number): string {
    const row = [line, line + 1].find((near) => /(?:^|[:-]) *\u00a0/.test(this.#textOf(near)));
    if (row === undefined) return message;
    return `${message} Line ${row} has a no-break space, as text copied from a web page often does. Retype it.`;
  }

  #syntaxProblem(error: YAMLError): Problem {
    const { line } = this.#lines.linePos(error.pos[0]);
    if (this.#textOf(line).startsWith("```"))
      return { path: [], line, message: "This is not valid YAML. Remove the lines that start with ```." };
    const advice = /[{[,][^"']*\$\{/.test(this.#textOf(line))
      ? 'Inside { } or [ ], put a variable in quotes: "${NAME}".'
      : (SYNTAX_ADVICE[error.code] ?? `Check the indentation and the brackets. ${QUOTE}`);
    return { path: [], line, message: `This is not valid YAML. ${advice}` };
  }

  #structureProblems(node: unknown, path: KeyPath): Problem[] {
    if (isAlias(node)) {
      const target = node.resolve(this.#document);
      if (target && !contains(target, node)) return [];
      const message =
        'No finished anchor comes before this alias. Put a value that starts with "*" in quotes.';
      return [{ path, message }];
    }
    const firstLines = new Map<PropertyKey, number>();
    return entriesOf(node).flatMap(({ key, start, value }) => {
      const here = { path: [...path, key], line: this.#lineOf(start) };
      const first = firstLines.get(key);
      if (first) return [{ ...here, message: `This key is already on line ${first}. Keep one of the two.` }];
      if (key === "__proto__") return [{ ...here, message: "This name is reserved. Choose another." }];
      firstLines.set(key, here.line);
      return this.#structureProblems(value, here.path);
    });
  }
}

function excerpt(source: string, keys: string[]): string {
  const document = parseDocument(source, { uniqueKeys: false, logLevel: "error" });
  if (document.errors.length === 0 && isMap(document.contents) && document.contents.flow) {
    document.contents.items = document.contents.items.filter(({ key }) => keys.includes(String(key)));
    return document.toString();
  }
  // An entry goes on for as long as its lines are indented. The others are blanked, which keeps the line numbers.
  let wanted = false;
  const lines = source.split("\n").map((line) => {
    if (/^[^\s#]/.test(line)) wanted = keys.includes(/^["']?(\w+)/.exec(line)?.[1] ?? "");
    return wanted ? line : "";
  });
  return lines.join("\n");
}

function entriesOf(node: unknown): { key: PropertyKey; start: unknown; value: unknown }[] {
  if (isSeq(node)) return node.items.map((item, key) => ({ key, start: item, value: item }));
  if (!isMap(node)) return [];
  return node.items.map(({ key, value }) => ({ key: String(key), start: key, value }));
}

function contains(outer: Parameters<typeof visit>[0], inner: unknown): boolean {
  let found = false;
  visit(outer, (_key, node) => {
    found ||= node === inner;
  });
  return found;
}

export function isMapping(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}
