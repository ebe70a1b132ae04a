import { posix } from "node:path";
import { type Language, languageOf } from "../change/roles.js";
import type { SyntaxTree } from "../syntax/tree.js";
import type { Definition } from "./definition.js";
import { readGo } from "./readers/go.js";
import { readJava } from "./readers/java.js";
import { readJs } from "./readers/js.js";
import { readIntendedPython, readPython } from "./readers/python.js";
import { readRust } from "./readers/rust.js";

const READERS: Record<Language, (tree: SyntaxTree) => Definition[]> = {
  js: readJs,
  python: readPython,
  go: readGo,
  rust: readRust,
  java: readJava,
};
const FILE_NAMES: Record<Language, RegExp> = {
  js: /[._-](?:test|spec|cy|e2e)\.\w+$|^test[-.]/,
  python: /^test.*\.py$|_test\.py$/,
  go: /^[^_.].*_test\.go$/,
  rust: /\.rs$/,
  java: /^Test|(?:Tests?|TestCase|IT)\.java$/,
};

export function readDefinitions(tree: SyntaxTree): Definition[] {
  return tree.language === null ? [] : READERS[tree.language](tree);
}

/** Also the functions that are written as tests, but named so that no runner would collect them. */
export function readIntendedTests(path: string, tree: SyntaxTree): Definition[] {
  return tree.language === "python"
    ? readIntendedPython(tree, conventionOf(path) !== null)
    : readDefinitions(tree);
}

/** Why a runner would look for tests in this file. All runners go by the name, and only some by the folder. */
export function conventionOf(path: string): "name" | "folder" | null {
  const language = languageOf(path);
  if (language === null || /(?:^|\/)(?:node_modules|testdata)\//.test(path)) return null;
  if (FILE_NAMES[language].test(posix.basename(path))) return "name";
  if (language === "js" && /(?:^|\/)__tests__\//.test(path)) return "name";
  const byFolder = language === "js" || language === "java";
  return byFolder && /(?:^|\/)(?:tests?|specs?|e2e)\//.test(path) ? "folder" : null;
}
