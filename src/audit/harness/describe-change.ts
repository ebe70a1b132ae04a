import type { ChangedFile } from "../change/change.js";

const KINDS: [string, RegExp][] = [
  ["retries", /retr(?:y|ies)|rerun|flaky/i],
  ["timeouts", /timeout/i],
  ["a fixture that every test gets", /autouse/],
  ["fixtures", /fixture/],
  ["module aliases", /alias|moduleNameMapper|"paths"|pythonpath/],
  ["reporting options", /reporter|junit/i],
  ["which files are covered", /include|exclude|ignore|testMatch|testpaths|\*\./i],
  ["setup files", /setupFiles|globalSetup|--import|--require/],
];

/** Says what a harness change is about, for the auditor to weigh. */
export function describeChange({ path, status, hunks }: ChangedFile): string {
  const lines = hunks.flatMap(({ added }) => added);
  const topics = KINDS.filter(([, pattern]) => lines.some(({ text }) => pattern.test(text))).map(
    ([topic]) => topic,
  );
  const place = status === "modified" && lines[0] ? `${path}:${lines[0].number}` : path;
  const about = topics.length > 0 ? ` The new lines concern ${topics.join(", ")}.` : "";
  return `The test harness is ${status === "modified" ? "changed at" : status === "added" ? "extended by" : "left without"} ${place}.${about}`;
}
