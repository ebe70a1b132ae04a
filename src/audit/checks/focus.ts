// Runs chosen test files, with a check's `focus` command in place of its `run`.
import { posix } from "node:path";
import { nulSeparated } from "../../git/git.js";
import type { AuditContext } from "../context.js";
import { type CheckRun, failuresOf, isGreen } from "./check-run.js";
import { sharedFailures } from "./same-failure.js";
import type { Check, Trial, Trials } from "./trials.js";

/** Test files by the name of the check that is to run them. Paths start at the repository's root. */
export type FilesByCheck = ReadonlyMap<string, string[]>;

export interface FocusedTrial extends Trial {
  /** The checks that ran only their files. A test that such a run lacks is not thereby lost. */
  focused: Set<string>;
}

/** Runners read other characters as globs, regular expressions or selectors, however well the shell quotes them. */
const PLAIN_PATH = /^[\p{L}\p{N}_ .,=@/-]+$/u;
/** The command is one argument of `sh -c`, which Linux limits to 128 KiB. */
const LONGEST_COMMAND_BYTES = 64_000;
const CONFIRMATIONS = 2;

/**
 * Runs these test files on this tree, and gives each test's result. Files that the tree lacks are left out, and a
 * check that is left with none has no run. A check runs whole if `files` has no entry for it, if it cannot be focused
 * on them, or if its focused run is cut short, has no usable report, or is not `acceptable`.
 */
export async function runTestFiles(
  { subject, trials }: Pick<AuditContext, "subject" | "trials">,
  { label, tree }: { label: string; tree: string },
  checks: Check[],
  files: FilesByCheck,
  acceptable: (run: CheckRun, name: string) => boolean = () => true,
): Promise<FocusedTrial> {
  const listing = files.size > 0 && (await subject.repo.git(["ls-tree", "-r", "-z", "--name-only", tree]));
  const present = new Set(listing ? nulSeparated(listing.stdout) : []);
  const wanted = checks.flatMap((check) => {
    const paths = files.get(check.name)?.filter((path) => present.has(path));
    if (paths?.length === 0) return [];
    return (paths && focusedOn(check, paths)) ?? check;
  });
  const focused = new Set(wanted.filter((check) => check.focused).map(({ name }) => name));
  if (wanted.length === 0) return { brokenSetup: null, runs: new Map(), focused };

  const trial = await trials.ofTree(label, tree, wanted);
  const again = checks.filter(({ name }, index) => {
    const run = trial.runs.get(name);
    if (!run) return false;
    if (focused.has(name))
      return run.problem !== null || run.cutShort !== undefined || !acceptable(run, name);
    // A whole check may have failed for lack of what an earlier check builds only in its `run`.
    const lacksEarlierRun = (earlier: Check): boolean =>
      focused.has(earlier.name) || !trial.runs.has(earlier.name);
    return !isGreen(run) && checks.slice(0, index).some(lacksEarlierRun);
  });
  if (again.length === 0) return { ...trial, focused };

  const whole = await trials.ofTree(label, tree, again);
  for (const { name } of again) focused.delete(name);
  const kept = [...trial.runs].filter(([name]) => !again.some((check) => check.name === name));
  return { ...whole, runs: new Map([...whole.runs, ...kept]), focused };
}

/** The check with a command that runs only these files. Null where there can be no such command. */
export function focusedOn(check: Check, files: string[]): Check | null {
  const paths = [...new Set(files)].map((file) => posix.relative(check.cwd, file));
  if (!check.focus || paths.length === 0) return null;
  if (paths.some((path) => !PLAIN_PATH.test(path) || path.startsWith("../"))) return null;
  // With `./`, no name is taken for an option, and Go takes its folder for a package of this module.
  const run = check.focus.replaceAll("{files}", paths.map((path) => `'./${path}'`).join(" "));
  return Buffer.byteLength(run) > LONGEST_COMMAND_BYTES ? null : { ...check, run, focused: true };
}

/** `checks`, with each replaced by its version in `wanted`. If one of those is focused, unwanted checks with `focus` are dropped. */
export function withFocus(checks: Check[], wanted: Check[]): Check[] {
  const isFocused = wanted.some(({ focused }) => focused);
  return checks.flatMap(
    (check) => wanted.find(({ name }) => name === check.name) ?? (isFocused && check.focus ? [] : check),
  );
}

/**
 * Reruns failing checks, starting with only the files that failed. A focused rerun can confirm a failure, but never
 * clear one: a test that passes alone may have failed because of another test.
 */
export async function rerunFailures(
  trials: Trials,
  commit: string,
  trial: Trial,
  checks: Check[],
  needsRerun: (run: CheckRun, name: string) => boolean,
): Promise<void> {
  const unconfirmed: Check[] = [];
  for (const check of checks) {
    const run = trial.runs.get(check.name);
    if (run && needsRerun(run, check.name) && !(await failsAgainAlone(trials, commit, check, run)))
      unconfirmed.push(check);
  }
  await trials.rerun(commit, trial, unconfirmed, needsRerun);
}

async function failsAgainAlone(
  trials: Trials,
  commit: string,
  check: Check,
  run: CheckRun,
): Promise<boolean> {
  const failures = failuresOf(run);
  const files = failures.flatMap(({ file }) => file ?? []);
  const focused = !run.cutShort && files.length === failures.length && focusedOn(check, files);
  if (!focused) return false;
  for (let rerun = 0; rerun < CONFIRMATIONS; rerun += 1) {
    const again = (await trials.of(commit, [focused])).runs.get(check.name);
    if (sharedFailures(run, again).length < failures.length) return false;
  }
  return true;
}
