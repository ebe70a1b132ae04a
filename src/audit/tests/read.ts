import { conventionOf, languageOf } from "../change/roles.js";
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
