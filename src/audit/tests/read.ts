import { posix } from "node:path";
import { languageOf } from "../change/roles.js";
import type { Definition } from "./definition.js";
import { readGo } from "./readers/go.js";
import { readJava } from "./readers/java.js";
import { readJs } from "./readers/js.js";
import { readIntendedPython, readPython } from "./readers/python.js";
import { readRust } from "./readers/rust.js";
import { type Language, type Token, tokenize } from "./tokens.js";

const LARGEST_SOURCE = 4_000_000;
const READERS: Record<Language, (tokens: Token[], source: string) => Definition[]> = {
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

export function readDefinitions(path: string, source: string): Definition[] {
  const language = languageOf(path);
  if (language === null || source.length > LARGEST_SOURCE) return [];
  return READERS[language](tokenize(source, language), source);
}

/** Also those that are written as tests, and named so that no runner would collect them. */
export function readIntendedTests(path: string, source: string): Definition[] {
  if (languageOf(path) !== "python" || source.length > LARGEST_SOURCE) return readDefinitions(path, source);
  return readIntendedPython(tokenize(source, "python"), conventionOf(path) !== null);
}

/** Why a runner would look for tests in this file. All of them go by its name; only some by its folder. */
export function conventionOf(path: string): "name" | "folder" | null {
  const language = languageOf(path);
  if (language === null || /(?:^|\/)(?:node_modules|testdata)\//.test(path)) return null;
  if (FILE_NAMES[language].test(posix.basename(path))) return "name";
  if (language === "js" && /(?:^|\/)__tests__\//.test(path)) return "name";
  const byFolder = language === "js" || language === "java";
  return byFolder && /(?:^|\/)(?:tests?|specs?|e2e)\//.test(path) ? "folder" : null;
}
