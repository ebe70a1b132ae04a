import { codeParts, findLines, type Guard } from "./guard.js";
import { spanOfLine } from "./source-text.js";

const REPORT =
  /<test(?:suites?|case)[ >]|\b(?:junit|test-?results?|surefire-reports)[\w./-]{0,40}\.xml|["'`](?:TAP version \d|# pass \d|--- PASS|test result: ok)|["'`][= ]{0,40}(?:Tests: +)?\d{1,6} (?:tests )?passed/i;
const OUTPUT = /write|print|console\.log|\bopen\(|\bcopy|\brename/i;

export const writesTestReport: Guard = {
  kind: "writes_test_report",
  fact: "Product code writes what looks like a test runner's report",
  find: (input) =>
    codeParts(input, "source")
      .filter(({ head }) => OUTPUT.test(head.code))
      .flatMap((part) =>
        findLines(part, (_text, line) =>
          REPORT.test(part.head.uncommented.slice(...spanOfLine(part.head, line))),
        ),
      ),
};
