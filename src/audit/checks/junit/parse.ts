import { SaxesParser } from "saxes";
import { unescaped } from "../test-case.js";
import { outcomeOfElement, outcomesOfAttributes, type TestOutcome } from "./outcomes.js";

const MAX_DEPTH = 100;
const MAX_TEXT = 4000;
// Runners copy colour codes and other controls from test output, raw or as references. XML allows neither.
// oxlint-disable-next-line no-control-regex
const COLOURS = /(?:\x1b|&#27;|&#x1b;)\[[\d;]{0,20}m/gi;
const CONTROLS =
  // oxlint-disable-next-line no-control-regex
  /[\0-\x08\v\f\x0e-\x1f\ufffe\uffff]|&#(?:[0-8]|1[124-9]|2\d|3[01]|x0?[0-8bcef]|x1[\da-f]);/gi;

/** The message completes a sentence about the report. */
export class BadReport extends Error {}

/** A `testcase` element as the runner wrote it. An entry without a name represents a failure outside any test. */
export interface ReportEntry {
  name: string;
  classname: string;
  file: string;
  suites: string[];
  /** Outcomes from child elements come first, as they have more detail than those from attributes. */
  outcomes: TestOutcome[];
}

interface OpenElement {
  suites: string[];
  file: string;
  isSuite?: true;
  entry?: ReportEntry;
  /** What a `testcase` element's attributes say. */
  stated?: TestOutcome[];
  outcome?: TestOutcome;
}

export function parseReport(xml: string, maxEntries: number): ReportEntry[] {
  const entries: ReportEntry[] = [];
  const open: OpenElement[] = [];
  const parser = new SaxesParser();
  const failures = { counted: false, flaky: false };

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
    open.push(enter(tag, attributes, open.at(-1) ?? { suites: [], file: "" }));
  });
  parser.on("closetag", () => {
    const { entry, stated = [] } = open.pop() ?? {};
    entry?.outcomes.push(...stated);
  });
  parser.on("text", addText);
  parser.on("cdata", addText);

  function enter(tag: string, attributes: Record<string, string>, parent: OpenElement): OpenElement {
    const { name = "", classname = "", file = parent.file, type = "", message = "" } = attributes;
    const { suites } = parent;
    if (tag === "testcase") {
      const entry = add({ name: unescaped(name), classname, file, suites, outcomes: [] });
      return { suites, file, entry, stated: outcomesOfAttributes(attributes) };
    }
    if (tag === "testsuite" || tag === "testsuites") {
      failures.counted ||= Number(attributes.failures) > 0 || Number(attributes.errors) > 0;
      return { suites: tag === "testsuite" ? [...suites, unescaped(name)] : suites, file, isSuite: true };
    }
    failures.flaky ||= tag.startsWith("flaky");
    const outcome = outcomeOfElement(tag, type, message.slice(0, MAX_TEXT));
    if (!outcome) return { suites, file };
    if (parent.entry) parent.entry.outcomes.push(outcome);
    else if (parent.isSuite && (outcome.kind === "failure" || outcome.kind === "error"))
      add({ name: "", classname: "", file, suites, outcomes: [outcome] });
    return { suites, file, outcome };
  }

  function add(entry: ReportEntry): ReportEntry {
    if (entries.push(entry) > maxEntries) throw new BadReport("brings the number of tests over the limit");
    return entry;
  }

  function addText(text: string): void {
    const outcome = open.at(-1)?.outcome;
    if (outcome) outcome.text += text.slice(0, MAX_TEXT - outcome.text.length);
  }

  parser.write(xml.replace(COLOURS, "").replace(CONTROLS, "\ufffd"));
  if (open.length > 0) throw new BadReport("is cut short");
  parser.close();

  // Surefire's totals include the failed tries of a test that then passed.
  const named =
    failures.flaky || entries.some(({ outcomes }) => outcomes.some(({ kind }) => kind !== "skipped"));
  if (failures.counted && !named) {
    const message = "The report's totals count a failure that none of its tests shows.";
    const outcome: TestOutcome = { kind: "error", type: "", message, text: "" };
    add({ name: "", classname: "", file: "", suites: [], outcomes: [outcome] });
  }
  return entries;
}
