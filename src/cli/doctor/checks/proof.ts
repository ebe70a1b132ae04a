import type { CheckRun } from "../../../audit/checks/check-run.js";
import { focusedOn } from "../../../audit/checks/focus.js";
import type { Check } from "../../../audit/checks/trials.js";
import type { AuditContext } from "../../../audit/context.js";
import { nearbyTestFiles, plantCanaries, tryCanary } from "../../../audit/proof/canaries.js";
import { faultOfFocus } from "../../../audit/proof/focus-plan.js";
import { type Diagnosis, failure, ok, warning } from "../../../common/diagnosis.js";

const FOCUSED_FILES = 2;
/** A failing test cannot be added to a helper, or to a file in an unknown style, so more are looked at. */
const FILES_CONSIDERED = 50;

/** Tries what the proof needs of a test check that passes: that it can fail, and that its `focus` agrees with it. */
export async function diagnoseProof(
  context: AuditContext,
  check: Check,
  run: CheckRun,
): Promise<Diagnosis[]> {
  const { repo, baseBranch } = context.subject.brief;
  const [subject, key] = [`${repo} checks`, `repos.${repo}.checks.${check.name}`];
  const diagnoses: Diagnosis[] = [];
  const canary = await tryCanary(context, check, run);
  if (canary === "unseen" || canary === "hidden") {
    const detail = `${check.name} does not report a test that was added to fail on ${baseBranch}, so its passing shows little.`;
    diagnoses.push(warning(subject, detail, `Make ${key} run the repo's test files, and fail when they do.`));
  }
  if (!check.focus) return diagnoses;

  const { others } = await nearbyTestFiles(context, check, run);
  const files: string[] = [];
  for (const path of others.filter((one) => focusedOn(check, [one])).slice(0, FILES_CONSIDERED))
    if (files.length < FOCUSED_FILES && (await plantCanaries(context, "head", [path]))) files.push(path);
  const planted = await plantCanaries(context, "head", files);
  if (!planted) {
    const detail = `The focus command of ${check.name} was not tried, as no test file was found to add a failing test to. Audits run the whole check in that case.`;
    return [...diagnoses, warning(subject, detail, `Check ${key}.cwd, or remove ${key}.focus.`)];
  }
  const fault = await faultOfFocus(context, check, run, { files, own: [...planted.names.keys()], planted });
  const command = `The focus command of ${check.name}`;
  const fix = `Make ${key}.focus do what \`run\` does, for only the files in {files}.`;
  return [
    ...diagnoses,
    fault
      ? failure(subject, `${command} ${fault}. It was given ${files.join(", ")}.`, fix)
      : ok(subject, `${command} works on ${files.join(", ")}.`),
  ];
}

/** A runner that selects tests by the diff rightly runs none on the base, and does run a test that is added. */
export async function diagnoseNoTests(context: AuditContext, check: Check): Promise<Diagnosis> {
  const { repo, baseBranch } = context.subject.brief;
  const [subject, detail] = [`${repo} checks`, `${check.name} runs no tests on ${baseBranch}`];
  if ((await tryCanary(context, check)) === "failed")
    return ok(subject, `${detail}, but does run the test files that change.`);
  return failure(subject, `${detail}.`, `Correct repos.${repo}.checks.${check.name}, or add a first test.`);
}
