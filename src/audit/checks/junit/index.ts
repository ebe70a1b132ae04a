import { readFile, realpath, rm } from "node:fs/promises";
import { join, posix } from "node:path";
import { pathToFileURL } from "node:url";
import picomatch from "picomatch";
import type { TestCase } from "../test-case.js";
import { pathsNamedBy, TestFileLocator } from "./file-locator.js";
import { entryAt, ifReachable, matchesOf } from "./files.js";
import { identityOf, isWholeFile, withUniqueIds } from "./identity.js";
import { BadReport, parseReport, type ReportEntry } from "./parse.js";
import { statusOf } from "./status.js";

// Each limit is for all the reports of one check together.
const MAX_REPORTS = 10_000;
const MAX_MEBIBYTES = 64;
const MAX_TESTS = 250_000;

interface ReportLocation {
  checkout: string;
  /** Relative to the checkout. */
  cwd: string;
  /** Paths or globs, relative to `cwd`. */
  patterns: string[];
}

/** Removes whatever already matches, so that a committed or left-over report cannot pass as fresh. */
export async function clearReports({ checkout, cwd, patterns }: ReportLocation): Promise<void> {
  for (const pattern of patterns) {
    for (const path of await matchesOf(checkout, cwd, pattern))
      await rm(join(checkout, path), { force: true });
  }
}

/** `problem` completes a sentence about the check. `empty` means well-formed reports without a test. */
export async function readReports(
  place: ReportLocation,
): Promise<{ tests: TestCase[] } | { problem: string; empty: boolean }> {
  const { checkout, cwd, patterns } = place;
  const scopes = new Map<string, string>();
  for (const pattern of patterns) {
    const paths = await matchesOf(checkout, cwd, pattern);
    if (paths.length === 0) return { problem: `wrote no report at ${pattern}`, empty: false };
    for (const path of paths) scopes.set(path, scopeOf(place, pattern, path));
  }
  if (scopes.size > MAX_REPORTS) return { problem: `wrote more than ${MAX_REPORTS} reports`, empty: false };

  const prefixes = prefixesOf([await realpath(checkout), posix.resolve(checkout)]);
  const files = new TestFileLocator(checkout, cwd);
  const room = { bytes: MAX_MEBIBYTES * 2 ** 20, tests: MAX_TESTS };
  const tests: TestCase[] = [];
  for (const [path, scope] of scopes) {
    try {
      for (const entry of await entriesAt(checkout, path, room)) {
        const test = await testOf(entry, { path, scope, prefixes, files });
        if (test) tests.push(test);
      }
    } catch (error) {
      if (!(error instanceof BadReport)) throw error;
      const problem = `wrote a report at ${posix.relative(cwd, path)} that ${error.message}`;
      return { problem, empty: false };
    }
  }
  if (tests.length === 0) return { problem: `reported no tests in ${patterns.join(", ")}`, empty: true };
  return { tests: withUniqueIds(tests) };
}

/**
 * A prefix for test ids that tells reports apart. It never depends on which other reports exist, nor on the
 * part of a file's name that a glob matched, which may hold a shard's number or the time.
 */
function scopeOf({ cwd, patterns }: ReportLocation, pattern: string, path: string): string {
  const { base, isGlob } = picomatch.scan(pattern, { unescape: true });
  if (patterns.length > 1) return posix.relative(cwd, isGlob ? posix.dirname(path) : path);
  return isGlob ? posix.relative(posix.join(cwd, base), posix.dirname(path)) : "";
}

async function entriesAt(
  checkout: string,
  path: string,
  room: { bytes: number; tests: number },
): Promise<ReportEntry[]> {
  const found = await entryAt(checkout, path);
  if (!found?.isFile()) throw new BadReport("is not a regular file");
  room.bytes -= found.size;
  if (room.bytes < 0)
    throw new BadReport(`brings the reports' total size over the limit of ${MAX_MEBIBYTES} MiB`);
  const xml = await ifReachable(readFile(join(checkout, path), "utf8"));
  if (xml === null) throw new BadReport("cannot be read");
  const entries = parseReport(xml, room.tests);
  room.tests -= entries.length;
  return entries;
}

async function testOf(
  entry: ReportEntry,
  report: { path: string; scope: string; prefixes: string[]; files: TestFileLocator },
): Promise<TestCase | null> {
  const { path, scope, prefixes, files } = report;
  const wholeFile = isWholeFile(entry);
  const { status, message } = statusOf(entry, wholeFile);
  // node:test lists a file as passing if it has no tests, or exits before it reports them. Such an entry is not a test.
  if (wholeFile && status === "passed" && entry.classname === "test") return null;

  const tidy = (text: string): string => prefixes.reduce((rest, prefix) => rest.replaceAll(prefix, ""), text);
  const named = pathsNamedBy(entry, wholeFile);
  const absolute = named.find((name) => posix.isAbsolute(name));
  const file = absolute === undefined ? await files.find(path, named) : await files.at(tidy(absolute));
  const test = { ...identityOf(entry, scope, tidy), file, status, message: tidy(message) };
  return wholeFile && status === "broken" ? { ...test, wholeFile } : test;
}

/** The ways in which runners spell the checkout at the start of a path, longest first. */
function prefixesOf(roots: string[]): string[] {
  return roots
    .flatMap((root) => [`${pathToFileURL(root).href}/`, `${root}/`, root])
    .toSorted((a, b) => b.length - a.length);
}
