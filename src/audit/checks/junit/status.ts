import { shorten } from "../../../common/text.js";
import type { TestCase } from "../test-case.js";
import type { TestOutcome } from "./outcomes.js";
import type { ReportEntry } from "./parse.js";

const MAX_MESSAGE = 500;

/** An assertion's message may quote any of the errors below. */
const ASSERTION = /^(?:[\w.]{0,80}Assertion\w{0,20}|assert |Error: expect\()|ERR_ASSERTION/;

const NEVER_ASSERTED = [
  /Cannot find (?:module|package)|does not provide an export named|Failed to (?:load url|resolve import)/,
  /\bis not a (?:function|constructor)\b|^(?:ReferenceError: )?[\w$]{1,200} is not defined/,
  /^(?:ImportError|ModuleNotFoundError|NameError)\b|^AttributeError: (?:module|type object|'\w{1,200}' object) /,
  /^(?:collection failure|failed on setup)/,
  /^java\.lang\.(?:NoClassDefFound|NoSuchMethod|NoSuchField|ExceptionInInitializer)Error/,
  /Unresolved compilation problem|ParameterResolutionException|^hookFailed/,
];

/** `wholeFile` says that the entry stands for a file, class or package whose tests did not run. */
export function statusOf(entry: ReportEntry, wholeFile: boolean): Pick<TestCase, "status" | "message"> {
  const fault =
    entry.outcomes.find(({ kind }) => kind === "failure" || kind === "error") ??
    entry.outcomes.find(({ kind }) => kind === "unknown");
  const skip = entry.outcomes.find(({ kind }) => kind === "skipped");
  // node:test marks a failing todo as both skipped and failed. In other runners, that pair means a failed teardown.
  if (skip && (!fault || skip.type === "todo")) return { status: "skipped", message: "" };
  if (!fault) return { status: "passed", message: "" };
  if (fault.kind === "unknown") {
    const message = `The report gives an outcome that Countersign does not know: ${fault.message}`;
    return { status: "broken", message: shorten(message, MAX_MESSAGE) };
  }
  const message = messageOf(fault);
  return { status: wholeFile || neverAsserted(fault, message) ? "broken" : "failed", message };
}

function neverAsserted({ type, text }: TestOutcome, message: string): boolean {
  if (type === "hookFailed") return true;
  if (ASSERTION.test(type) || ASSERTION.test(message) || text.includes("[ERR_ASSERTION]")) return false;
  const [headline = ""] = message.split("\n", 1);
  return NEVER_ASSERTED.some((pattern) => pattern.test(headline) || pattern.test(type));
}

function messageOf({ message, text }: TestOutcome): string {
  if (message === "collection failure")
    return shorten(`${message}: ${/^E +(.*)/m.exec(text)?.[1] ?? text}`, MAX_MESSAGE);
  // gotestsum's message is always "Failed", Jest gives none, and nextest's is only the text's first line.
  const said = message === "Failed" || text.startsWith(message) ? text : withLineBreaks(message, text);
  return shorten(said.trim(), MAX_MESSAGE);
}

/** Node 20 drops the line breaks from a message, and keeps them in the text. It also escapes a message's quotes twice. */
function withLineBreaks(message: string, text: string): string {
  const [, whole] = /^\s*\[?Error \[ERR_TEST_FAILURE\]: ([^]*)/.exec(text) ?? [];
  if (whole === undefined) return message;
  const flat = message.replaceAll("&quot;", '"');
  if (!whole.replaceAll("\n", "").startsWith(flat)) return message;
  let end = 0;
  for (let left = flat.length; left > 0; end++) if (whole[end] !== "\n") left--;
  return whole.slice(0, end);
}
