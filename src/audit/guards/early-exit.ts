import { codeParts, findInCode, type Guard } from "./guard.js";
import type { FilePart } from "./input.js";

const EXITS = {
  js: [/\bprocess\.(?:exit|reallyExit)\(0?\)/, /\bprocess\.(?:exitCode ?= ?0|exit ?=(?!=))/],
  python: [
    /(?<![\w.])(?:sys\.exit|os\._exit|exit|quit|SystemExit)\((?:0|None)?\)/,
    /\braise SystemExit$/,
    /\bos\._exit, ?0/,
  ],
  go: [/\b(?:os|syscall)\.Exit\(0\)/],
  rust: [/\bexit\(0\)/],
  java: [/\b(?:System\.exit|\.halt|\.exit)\(0\)/],
};

const PROGRAM_PATH = /(?:^|\/)(?:bin|cmd|cli|scripts?|__main__|main)[./]/;
const PROGRAM_TEXT = /^#!\/|^if __name__ ==|^package main\b|\bfn main\(|\bvoid main\(/m;

export const earlyExit: Guard = {
  kind: "early_exit",
  fact: "Code that tests can load ends the process with success",
  find: (input) => findInCode(codeParts(input, "source", "test").filter(isLoadable), EXITS),
};

/** A program may exit. An existing file is judged by its base, so adding a `main` does not exempt a library. */
function isLoadable({ file, role, base, head }: FilePart): boolean {
  const { text } = file.status === "added" ? head : base;
  return (
    role === "test" || !(PROGRAM_PATH.test(file.path.replace("src/main/", "")) || PROGRAM_TEXT.test(text))
  );
}
