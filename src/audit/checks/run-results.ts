import { z } from "zod";
import { mapStrings } from "../../common/map-strings.js";
import { auditReportSchema, type CheckResult } from "../../dispatch/model/audit-report.js";
import { standingOf } from "../../messages/proof.js";
import type { Inquiry } from "../auditor/inquiry.js";
import type { AuditDeps } from "../deps.js";
import { observationOf, observationSchema } from "../findings/index.js";
import { prove } from "../proof/index.js";
import type { Subject } from "../subject.js";
import type { Checked } from "./index.js";
import { cacheEntry, type CacheEntry } from "./kept.js";

const runResultsSchema = auditReportSchema.pick({ checks: true, proof: true, caveats: true }).extend({
  observations: z.array(observationSchema),
  unread: z.array(z.string()),
  givenUp: z.array(z.string()),
});
/** All that running a commit's code showed, once its checks had passed. Nothing in it depends on the task or the auditor. */
export type RunResults = z.infer<typeof runResultsSchema>;

/** An auditor that gives no verdict is asked again on these results, and nothing runs a second time. */
export async function cachedRunResults(deps: AuditDeps, subject: Subject): Promise<CacheEntry<RunResults>> {
  const { repo, commit, branch, brief, settings } = subject;
  // Not the commit's id: merging the same work with the same base again gives a commit that differs only in its date.
  const content = await repo.line(["log", "-1", "--format=%T%n%P%n%B", commit]);
  const inputs = [content, branch, brief.baseBranch, settings.checks];
  return cacheEntry(deps, subject, { kind: "run-results:1", schema: runResultsSchema, inputs });
}

/** Runs the proof, for checks that have passed. */
export async function completeRuns(
  { redact }: AuditDeps,
  inquiry: Inquiry,
  { head, results: checks }: Checked,
): Promise<RunResults> {
  const { proof, suspicions } = await prove(inquiry, head);
  const caveats = [...partialCaveats(checks), ...caveatsOf(inquiry), ...(head.inherited ? [INHERITED] : [])];
  const omitted = { unread: [...inquiry.change.unread], givenUp: [...inquiry.change.givenUp] };
  const results = { checks, proof, caveats, observations: suspicions.map(observationOf), ...omitted };
  return runResultsSchema.parse(mapStrings(results, redact));
}

const INHERITED =
  "Only code that people have vouched for gets `setupEnv`, so the checks ran on top of its setup, and not on a fresh one of this change.";

function partialCaveats(checks: CheckResult[]): string[] {
  return checks
    .filter((check) => standingOf(check) === "partial")
    .map(({ name, tests }) =>
      tests?.setAside.length
        ? `\`${name}\` shows nothing about the code behind the tests that were set aside.`
        : `\`${name}\` skipped every one of its tests, so it shows nothing.`,
    );
}

function caveatsOf({ trials, testChecks, baseline }: Inquiry): string[] {
  if (trials.checks.length === 0) return ["No check applies to this change, so nothing was run."];
  const caveats: string[] = [];
  const reporting = trials.checks.filter(({ junit }) => junit);
  const silent = (reporting.length === 0 && testChecks.length === 0 ? trials.checks : testChecks).filter(
    ({ junit }) => !junit,
  );
  if (silent.length > 0) {
    const names = silent.map(({ name }) => `\`${name}\``).join(", ");
    caveats.push(
      `The evidence is thinner without a JUnit report from ${names}: tests were compared by the diff and by exit codes, not one by one.`,
    );
  }
  for (const { name } of reporting.filter((check) => !baseline.runs.get(check.name)?.tests)) {
    caveats.push(`On the base, \`${name}\` gave no report, so its tests could not be compared.`);
  }
  return caveats;
}
