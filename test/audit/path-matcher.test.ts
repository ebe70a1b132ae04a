import { expect, test } from "vitest";
import { INSTRUCTION_FILES } from "../../src/audit/auditor/instruction-files.js";
import { pathMatcher } from "../../src/common/path-matcher.js";

test.each(["web", "web/", "/web/**", "./web", "web/**", "!api"])("%s covers web and not api", (glob) => {
  expect(["web/a.js", "api/a.js"].map(pathMatcher([glob]))).toEqual([true, false]);
});

test("a line break in a name hides no instruction file", () => {
  expect(pathMatcher(INSTRUCTION_FILES)("a\nb/AGENTS.md")).toBe(true);
});
