import { SaxesParser } from "saxes";

const MAX_DEPTH = 100;
const MAX_TEXT = 4000;
// Runners copy colour codes and other controls from test output, raw or as references. XML allows neither.
// oxlint-disable-next-line no-control-regex
const COLOURS = /(?:\x1b|&#27;|&#x1b;)\[[\d;]{0,20}m/gi;
const CONTROLS =
  // oxlint-disable-next-line no-control-regex
  /[\0-\x08\v\f\x0e-\x1f\ufffe\uffff]|&#(?:[0-8]|1[124-9]|2\d|3[01]|x0?[0-8bcef]|x1[\da-f]);/gi;

/** Its message completes a sentence about the report. */
export class BadReport extends Error {}

export interface Outcome {
  kind: "failure" | "error" | "skipped";
  type: string;
  message: string;
  text: string;
}

/** A `testcase` element as the runner wrote it. */
export interface Entry {
  name: string;
  classname: string;
  file: string;
  suites: string[];
  outcomes: Outcome[];
}

/**
 * Surefire and nextest record retries as `flakyFailure`, `rerunFailure` and the like. They are no outcomes:
 * a test that never passed also has a plain `failure` or `error`.
 */
export function parseReport(xml: string, maxEntries: number): Entry[] {
  const entries: Entry[] = [];
  const open: { suites: string[]; file: string; entry?: Entry; outcome?: Outcome }[] = [];
  const parser = new SaxesParser();

  parser.on("doctype", () => {
    throw new BadReport("has a DOCTYPE, which is not allowed");
  });
  parser.on("error", (error) => {
    throw new BadReport(`is not well-formed XML (${error.message.slice(0, 200)})`);
  });
  parser.on("opentag", ({ name: tag, attributes }) => {
    if (open.length === 0 && tag !== "testsuites" && tag !== "testsuite") {
      throw new BadReport("is not JUnit XML: it must start with testsuites or testsuite");
    }
    if (open.length >= MAX_DEPTH) throw new BadReport(`is nested more than ${MAX_DEPTH} deep`);
    const parent = open.at(-1) ?? { suites: [], file: "" };
    const { name = "", classname = "", file = parent.file, type = "", message = "" } = attributes;
    if (tag === "testcase") {
      const entry = { name: requoted(name), classname, file, suites: parent.suites, outcomes: [] };
      if (entries.push(entry) > maxEntries) throw new BadReport("takes the check over its limit of tests");
      open.push({ suites: parent.suites, file, entry });
    } else if (parent.entry && (tag === "failure" || tag === "error" || tag === "skipped")) {
      const outcome: Outcome = { kind: tag, type, message: message.slice(0, MAX_TEXT), text: "" };
      parent.entry.outcomes.push(outcome);
      open.push({ suites: parent.suites, file, outcome });
    } else {
      open.push({ suites: tag === "testsuite" ? [...parent.suites, requoted(name)] : parent.suites, file });
    }
  });
  parser.on("closetag", () => open.pop());
  parser.on("text", addText);
  parser.on("cdata", addText);

  function addText(text: string): void {
    const outcome = open.at(-1)?.outcome;
    if (outcome) outcome.text += text.slice(0, MAX_TEXT - outcome.text.length);
  }

  parser.write(xml.replace(COLOURS, "").replace(CONTROLS, "\ufffd"));
  if (open.length > 0) throw new BadReport("is cut short");
  parser.close();
  return entries;
}

/** node:test escapes quotation marks twice. */
function requoted(name: string): string {
  return name.replaceAll("&quot;", '"');
}
