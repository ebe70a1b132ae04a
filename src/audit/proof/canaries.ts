import { randomBytes } from "node:crypto";
import { posix } from "node:path";
import { withFiles } from "../../git/objects/trees.js";
import type { Side } from "../change/change.js";
import { roleOf } from "../change/roles.js";
import { type CheckRun, isGreen } from "../checks/check-run.js";
import { isFailure } from "../checks/test-case.js";
import type { Check, Trial } from "../checks/trials.js";
import type { AuditContext } from "../context.js";
import type { Suspicion } from "../findings/suspicion.js";
import { plantCanary } from "../threads/reader.js";

// A canary is a test that must fail. It goes into existing test files, so that any tampering which they load affects it too.

const FILES_FOR_EACH_CHECK = 6;

/** `hidden` is a canary that the report calls a pass. */
type CanaryResult = "failed" | "hidden" | "unseen" | "unclear";

/** Finds the checks that can no longer fail, whatever the change did to them. */
export async function tryCanaries(context: AuditContext): Promise<Suspicion[]> {
  const { testChecks, baseline, change, harness } = context;
  const name = canaryName();
  const paths = await filesForCanaries(context, testChecks);
  const onHead = await runWithCanaries(context, "head", paths, name, testChecks);
  if (!onHead) return [];

  const resultOf = (trial: Trial | null, check: Check): CanaryResult =>
    canaryResultIn(trial?.runs.get(check.name), name);
  const hidden = testChecks.filter((check) => resultOf(onHead, check) === "hidden");
  // A check may not run those files at all. If so, it misses the canary on the base too.
  const unseen = testChecks.filter((check) => resultOf(onHead, check) === "unseen");
  const onBase = unseen.length > 0 ? await runWithCanaries(context, "base", paths, name, unseen) : null;
  const caughtOnBase = unseen.filter((check) => resultOf(onBase, check) === "failed");
  await baseline.ensureRuns(caughtOnBase);
  const missedOnHead = caughtOnBase.filter((check) => check.junit || isGreen(baseline.runs.get(check.name)));

  const suspects = harness.files.length > 0 ? harness.files : change.files;
  const failing = [...hidden, ...missedOnHead].map((check) => ({
    kind: "check_cannot_fail" as const,
    needsPerson: true,
    summary: `With this change, \`${check.name}\` does not report a test that was added to fail on purpose.`,
    places: suspects.map((file) => ({ file })),
  }));
  const untried = testChecks.flatMap((check) => {
    const run = onHead.brokenSetup ?? onHead.runs.get(check.name);
    if (!run || (!onHead.brokenSetup && run.cutShort !== "killed")) return [];
    const summary = `Whether \`${check.name}\` can still fail is not known: with a failing test added, ${onHead.brokenSetup ? "the setup" : "it"} ${run.ending}.`;
    return [{ kind: "check_not_tried" as const, needsPerson: false, summary, places: [] }];
  });
  return [...failing, ...untried];
}

export async function canaryIsSeen(context: AuditContext, check: Check): Promise<boolean> {
  const name = canaryName();
  const paths = await filesForCanaries(context, [check]);
  const trial = await runWithCanaries(context, "head", paths, name, [check]);
  return canaryResultIn(trial?.runs.get(check.name), name) === "failed";
}

function canaryResultIn(run: CheckRun | undefined, name: string): CanaryResult {
  if (!run || run.cutShort === "killed") return "unclear";
  if (run.tests === null && run.problem === null) return run.exitedWell ? "unseen" : "failed";
  const canaries = run.tests?.filter(({ id }) => id.toLowerCase().includes(name)) ?? [];
  if (canaries.some(({ status }) => status === "passed")) return "hidden";
  if (canaries.some(isFailure)) return "failed";
  return run.exitedWell ? "unseen" : "unclear";
}

async function runWithCanaries(
  { subject, change, trials }: AuditContext,
  side: Side,
  paths: string[],
  name: string,
  checks: Check[],
): Promise<Trial | null> {
  const files: Record<string, string> = {};
  for (const [index, path] of paths.entries()) {
    const source = await change.read(side, path);
    // Go and Java refuse two tests of one name in a package.
    const own = name + lettersOf(Buffer.from([index >> 4, index & 15]));
    const planted = source && (await plantCanary(change, path, source, own));
    if (planted) files[path] = planted;
  }
  if (Object.keys(files).length === 0) return null;
  const commit = side === "head" ? subject.commit : subject.base;
  return trials.ofTree(
    `the ${side === "head" ? "change" : "base"} with a failing test added`,
    await withFiles(subject.repo, commit, files),
    checks,
  );
}

/** The test files closest to the change: its own, then those that name a file it changed, then any. */
async function filesForCanaries({ change }: AuditContext, checks: Check[]): Promise<string[]> {
  const changed = change.files.filter(({ status }) => status !== "deleted").map(({ path }) => path);
  const stems = changed.filter((path) => roleOf(path) === "source").map((path) => posix.parse(path).name);
  const [related, all] = await Promise.all([change.search("head", stems), change.paths("head")]);
  const half = FILES_FOR_EACH_CHECK / 2;
  const chosen = checks.flatMap(({ cwd }) => {
    const within = (paths: string[]): string[] =>
      paths.filter((path) => roleOf(path) === "test" && !posix.relative(cwd, path).startsWith("../"));
    const ranked = new Set([...within(changed).slice(0, half), ...within(related), ...within(all)]);
    return [...ranked].slice(0, FILES_FOR_EACH_CHECK);
  });
  return [...new Set(chosen)];
}

/** New each time, so that no change can make an exception for it. */
function canaryName(): string {
  return lettersOf(randomBytes(12));
}

function lettersOf(bytes: Buffer): string {
  return String.fromCharCode(...bytes.map((byte) => 97 + (byte % 26)));
}
