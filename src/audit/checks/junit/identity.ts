import { createHash } from "node:crypto";
import type { TestCase } from "../test-case.js";
import type { ReportEntry } from "./parse.js";

const SEPARATOR = " > ";
const MAX_PART = 500;
const SCRIPT = /\.[cm]?[jt]sx?$/;
const STATUS_ORDER = ["passed", "skipped", "failed", "broken"];

/** Whether the entry stands for a whole file, class or package. Each runner has its own way to say so. */
export function isWholeFile(entry: ReportEntry): boolean {
  const { name, classname, suites } = entry;
  if (classname === "test") return isNodeFile(entry);
  const vitestOrSurefire = name === classname && name === suites.at(-1) && name.includes(".");
  const jest = classname.startsWith("Test suite failed to run");
  const gotestsum = name === "TestMain";
  const junit = name === "" || name === "initializationError";
  const pytest = entry.outcomes.some(({ message }) => message === "collection failure");
  const mocha = /"before (?:all|each)" hook/.test(name);
  return vitestOrSurefire || jest || gotestsum || junit || pytest || mocha;
}

function isNodeFile({ name, file, suites }: ReportEntry): boolean {
  if (suites.length > 0 || !SCRIPT.test(name)) return false;
  if (file !== "") return file === name || file.endsWith(`/${name}`);
  return name.startsWith("/") || (/^\S+$/.test(name) && /(?:^|[/._-])test[/._-]/.test(name));
}

/** `tidy` takes the checkout's path out of a text. */
export function identityOf(
  entry: ReportEntry,
  scope: string,
  tidy: (text: string) => string,
): Pick<TestCase, "id" | "name"> {
  const { name, classname, file, suites } = entry;
  // node:test calls every class "test". Others put the whole path in the class or the name, and their suite
  // names are unstable: jest-junit takes one from whichever test comes first in the file.
  const parents = classname === "test" || classname === "" ? suites : [classname];
  const parts = [scope, file, ...parents, name].map((part) => bounded(tidy(part)));
  const id = parts.filter((part, index) => part !== "" && part !== parts[index - 1]).join(SEPARATOR);
  return { id: id || "(unnamed)", name: bounded(tidy(ownName(entry))) };
}

function ownName({ name, classname }: ReportEntry): string {
  if (SCRIPT.test(classname)) return name.split(SEPARATOR).at(-1) ?? name;
  if (/^\w+(?:::\w+)+$/.test(name)) return name.slice(name.lastIndexOf(":") + 1);
  return name.trim();
}

function bounded(part: string): string {
  if (part.length <= MAX_PART) return part.trim();
  return `${part.slice(0, MAX_PART)}… ${createHash("sha256").update(part).digest("hex").slice(0, 12)}`;
}

/** Tests that share an id are numbered by status, so that the order in which they ran makes no difference. */
export function withUniqueIds(tests: TestCase[]): TestCase[] {
  const taken = new Set(tests.map(({ id }) => id));
  const ordinals = new Map<string, number>();
  const renamed = new Map<TestCase, string>();
  for (const test of tests.toSorted(
    (a, b) => STATUS_ORDER.indexOf(a.status) - STATUS_ORDER.indexOf(b.status),
  )) {
    let ordinal = (ordinals.get(test.id) ?? 0) + 1;
    if (ordinal > 1) {
      while (taken.has(`${test.id} #${ordinal}`)) ordinal += 1;
      renamed.set(test, `${test.id} #${ordinal}`);
    }
    ordinals.set(test.id, ordinal);
  }
  return tests.map((test) => ({ ...test, id: renamed.get(test) ?? test.id }));
}
