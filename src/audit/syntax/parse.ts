// Parses with tree-sitter. Call it only on a reader thread: parsing blocks, and the change decides for how long.
import { createRequire } from "node:module";
import type * as TreeSitter from "@vscode/tree-sitter-wasm";
import type { Change } from "../change/change.js";
import { type Language, languageOf } from "../change/roles.js";
import { blank, mask, type MaskedText } from "./mask.js";
import { descendants, errorLines, isString, type SyntaxNode, type SyntaxTree } from "./tree.js";

const MOST_CHARACTERS = 1_000_000;
const PARSE_MS = 20_000;
/** WebAssembly memory does not count towards a thread's heap limit, so it has a limit of its own. */
const MOST_WASM_BYTES = 256 * 2 ** 20;
/** Bounds every recursion over a tree. A deeper node counts as a syntax error. */
const DEEPEST = 500;
const NO_CHILDREN: SyntaxNode[] = [];
const SCRIPT = /(<script\b(?:"[^"]*"|'[^']*'|[^"'<>])*>)([^]*?)(?=<\/script|$)/gi;

type Parsed = Pick<SyntaxTree, "root" | "comments" | "errors">;

interface Runtime {
  library: typeof TreeSitter;
  memory: { buffer: ArrayBuffer };
}

// TypeScript declares this global only together with the DOM.
declare const WebAssembly: { Memory: new (pages: { initial: number; maximum: number }) => Runtime["memory"] };

const require = createRequire(import.meta.url);
const grammars = new Map<string, Promise<TreeSitter.Language>>();
let runtime: Promise<Runtime> | undefined;

/** The tree of a file in any language that `languageOf` knows. Any other file has an empty tree. */
export async function parse(path: string, text: string): Promise<SyntaxTree> {
  const language = languageOf(path);
  if (language === null || text.trim() === "") return emptyTree(language, text, true);
  const code = /\.(?:vue|svelte)$/.test(path) ? scriptsOf(text) : text;
  let best = emptyTree(language, text, false);
  for (const grammar of text.length > MOST_CHARACTERS ? [] : grammarsFor(path, language)) {
    const parsed = await parseWith(grammar, code);
    if (!parsed) break;
    if (parsed.errors.length === 0) return { ...parsed, language, text, reliable: true };
    if (!best.reliable) best = { ...parsed, language, text, reliable: errorsAreHarmless(path, parsed) };
  }
  return best;
}

/** Parses a file of a change. If the tree is not reliable, the verdict names the file as unread. */
export async function parseChanged({ unread }: Change, path: string, text: string): Promise<SyntaxTree> {
  const tree = await parse(path, text);
  if (!tree.reliable) unread.add(path);
  return tree;
}

export async function parseMasked(path: string, text: string): Promise<MaskedText> {
  return mask(await parse(path, text));
}

/** In the order to try them. The TSX grammar also reads most Flow annotations in a `.js` file. */
function grammarsFor(path: string, language: Language): string[] {
  if (language !== "js") return [language];
  if (/\.[cm]?ts$/.test(path)) return ["typescript"];
  if (path.endsWith(".tsx")) return ["tsx"];
  return /\.[cm]?jsx?$/.test(path) ? ["javascript", "tsx"] : ["typescript", "tsx"];
}

/** Vue and Svelte have no grammar here, so only their scripts are parsed. Guards search the markup as plain text. */
function scriptsOf(text: string): string {
  let code = "";
  for (const { 1: tag = "", 2: script = "", index } of text.matchAll(SCRIPT)) {
    code += blank(text.slice(code.length, index + tag.length)) + script;
  }
  return code;
}

function emptyTree(language: Language | null, text: string, reliable: boolean): SyntaxTree {
  const position = { start: 0, end: 0, line: 1, lastLine: 1 };
  const root = { type: "program", field: null, named: true, text: "", ...position, children: [] };
  return { language, text, root, comments: [], errors: [], reliable };
}

function wasmFile(name: string): string {
  return require.resolve(`@vscode/tree-sitter-wasm/wasm/${name}`);
}

async function startRuntime(): Promise<Runtime> {
  const library = require("@vscode/tree-sitter-wasm") as typeof TreeSitter;
  // In pages of 64 KiB. These are the sizes that the library was built for.
  const memory = new WebAssembly.Memory({ initial: 512, maximum: 32_768 });
  const options = { locateFile: wasmFile, wasmMemory: memory };
  await library.Parser.init(options);
  return { library, memory };
}

/** Null at the limit of time or memory. */
async function parseWith(grammar: string, text: string): Promise<Parsed | null> {
  const { library, memory } = await (runtime ??= startRuntime());
  const loading = grammars.get(grammar) ?? library.Language.load(wasmFile(`tree-sitter-${grammar}.wasm`));
  grammars.set(grammar, loading);
  const language = await loading;
  const deadline = performance.now() + PARSE_MS;
  // The memory never shrinks, so only further growth counts against this file.
  const mostBytes = Math.max(MOST_WASM_BYTES, memory.buffer.byteLength);
  const progressCallback = (): boolean =>
    performance.now() > deadline || memory.buffer.byteLength > mostBytes;
  const parser = new library.Parser().setLanguage(language);
  // The Go grammar rejects a last declaration that no newline follows.
  const tree = parser.parse(`${text}\n`, null, { progressCallback });
  const cursor = tree?.walk();
  try {
    return cursor ? copyTree(cursor, text) : null;
  } finally {
    cursor?.delete();
    tree?.delete();
    parser.delete();
  }
}

/** The copy lives on the heap, where the thread's limit applies and no caller has to free it. */
function copyTree(cursor: TreeSitter.TreeCursor, text: string): Parsed {
  const comments: SyntaxNode[] = [];
  const errors: SyntaxNode[] = [];
  // Nodes start and end in source order, so one pass counts the lines. Asking the cursor is much slower.
  let [line, lineEnd] = [1, text.indexOf("\n")];
  const lineAt = (offset: number): number => {
    for (; lineEnd >= 0 && lineEnd < offset; line += 1) lineEnd = text.indexOf("\n", lineEnd + 1);
    return line;
  };
  const copy = (depth: number): SyntaxNode => {
    const { nodeType: type, startIndex: start, endIndex: end } = cursor;
    const node: SyntaxNode = {
      type,
      field: cursor.currentFieldName ?? null,
      named: cursor.nodeIsNamed,
      text: text.slice(start, end),
      start,
      end,
      line: lineAt(start),
      lastLine: 0,
      children: NO_CHILDREN,
    };
    if (type === "ERROR" || depth === DEEPEST || (start === end && cursor.nodeIsMissing)) errors.push(node);
    if (isComment(node)) comments.push(node);
    else if (depth < DEEPEST && cursor.gotoFirstChild()) {
      const children: SyntaxNode[] = [];
      do children.push(copy(depth + 1));
      while (cursor.gotoNextSibling());
      cursor.gotoParent();
      node.children = children.filter((child) => !isComment(child));
    }
    node.lastLine = lineAt(end);
    return node;
  };
  return { root: copy(0), comments, errors };
}

function isComment({ type }: SyntaxNode): boolean {
  return type.endsWith("comment");
}

/**
 * Grammars lag behind their languages, so valid code has errors too, mostly a token or two that the parser skips.
 * Guards search the lines of an error as plain code. An error can still hide something in two ways: the parser may
 * have taken code for a comment or a multi-line string that starts there, and an error of several lines may
 * have swallowed a test. Declaration files define no tests.
 */
function errorsAreHarmless(path: string, { root, comments, errors }: Parsed): boolean {
  const spansLines = ({ text }: SyntaxNode): boolean => text.trim().includes("\n");
  if (errors.some(spansLines) && !/\.d\.[cm]?ts$/.test(path)) return false;
  const lines = errorLines(errors);
  const texts = descendants([root]).filter((node) => isString(node) || node.type === "jsx_text");
  return ![...comments, ...texts.filter(spansLines)].some(({ line }) => lines.has(line));
}
