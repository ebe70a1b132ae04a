import { mkdtemp } from "node:fs/promises";
import { join } from "node:path";
import { briefFor } from "../../../agents/prompt/brief.js";
import { type CheckRun, failuresOf, isGreen } from "../../../audit/checks/check-run.js";
import { ranNoTests } from "../../../audit/checks/no-tests.js";
import { createAuditContext } from "../../../audit/context.js";
import { readChange } from "../../../audit/threads/reader.js";
import {
  diagnoseSafely,
  type Diagnosis,
  failure,
  hasFailed,
  ok,
  skipped,
  warning,
} from "../../../common/diagnosis.js";
import { StageError } from "../../../dispatch/stage-error.js";
import type { PinResult } from "../../../environment/pinned-versions.js";
import { accessFor } from "../../../sandbox/network/access.js";
import type { OpenRepo, StageDeps } from "../../../stages/deps.js";
import type { DoctorContext } from "../context.js";
import { withOutput } from "../report.js";
import { diagnoseCommits } from "./commits.js";
import { diagnoseNoTests, diagnoseProof } from "./proof.js";
import { diagnoseServices } from "./services.js";

const BRANCH = "countersign/doctor";
const FAILURES_NAMED = 5;

interface FetchedRepo extends OpenRepo {
  name: string;
  baseBranch: string;
  base: string;
}

/** `notRun` says why the repo's commands are not to be run. */
export async function* diagnoseRepo(
  context: DoctorContext,
  stageDeps: StageDeps,
  name: string,
  notRun: string | null,
): AsyncGenerator<Diagnosis, void, void> {
  const fetched: FetchedRepo[] = [];
  const fix = `Check the name and \`url\` of ${name}, and that this machine's credentials can read it.`;
  yield* await diagnoseSafely(`${name} fetch`, fix, async () => {
    const repo = await stageDeps.openRepo(name, context.signal);
    const baseBranch = repo.settings.base ?? (await repo.mirror.defaultBranch());
    const { base } = await context.track(`fetching ${name}`, () =>
      repo.mirror.fetch("doctor", { baseBranch, branch: BRANCH }),
    );
    fetched.push({ ...repo, name, baseBranch, base });
    return ok(`${name} fetch`, `${baseBranch} is at ${base.slice(0, 10)}.`);
  });

  const subject = `${name} checks`;
  const [repo] = fetched;
  if (!repo) return yield skipped(subject, "Not run, since the repo could not be fetched.");
  yield* await diagnosePush(repo);
  yield* await diagnoseCommits(stageDeps, repo);
  const services = await diagnoseServices(name, repo.settings, context.log);
  yield* services;
  if (services.some(hasFailed)) return yield skipped(subject, "Not run, since a service is not installed.");
  if (notRun) return yield skipped(subject, `Not run, since ${notRun}.`);
  yield* await diagnoseSafely(subject, `Correct repos.${name} in the config.`, () =>
    diagnoseChecks(context, stageDeps, repo).catch((error: unknown) => {
      throw error instanceof StageError ? new Error(withOutput(error.message, error.failure.output)) : error;
    }),
  );
}

/** A dry run signs in for a push, and sends nothing. */
function diagnosePush({ name, mirror, base }: FetchedRepo): Promise<Diagnosis[]> {
  const subject = `${name} push`;
  const fix = "Give the bot write access: the write role, and a credential that may write contents.";
  return diagnoseSafely(subject, fix, async () => {
    const { remote } = mirror;
    await mirror.git(["push", "--dry-run", "--", remote.url, `${base}:refs/countersign/doctor`], { remote });
    return ok(subject, "The remote accepts a dry run.");
  });
}

/** Runs the repo's checks just as an audit does. */
async function diagnoseChecks(
  { log, track, onRefused }: DoctorContext,
  stageDeps: StageDeps,
  repo: FetchedRepo,
): Promise<Diagnosis[]> {
  const { name, mirror, base, baseBranch } = repo;
  const subject = `${name} checks`;
  const checks = Object.entries(repo.settings.checks).map(
    ([check, settings]) => [check, { ...settings, paths: undefined }] as const,
  );
  const settings = { ...repo.settings, checks: Object.fromEntries(checks) };
  const heading = { identifier: "doctor", url: "", repo: name, baseBranch, attempt: 1, maxAttempts: 1 };
  const task = { title: "", description: "", remarks: [] };
  const audit = await createAuditContext(
    stageDeps,
    {
      repo: mirror,
      settings,
      network: accessFor(stageDeps.config, settings, onRefused),
      base,
      commit: base,
      branch: BRANCH,
      brief: await briefFor({ ...heading, tier: stageDeps.config.tier }, task, settings),
      auditors: [],
      approvals: [],
      lastProblem: null,
      directory: await mkdtemp(join(stageDeps.config.dataDir, "repo-")),
      log,
      track: (label, work) => track(`${name}: ${label}`, work),
    },
    await readChange(mirror, base, base),
  );
  const { brokenSetup, runs } = await audit.trials.of(base, audit.trials.checks);
  const pins = (audit.trials.pins ?? []).map((pin) => diagnosePin(name, pin));
  if (brokenSetup) {
    const ending = `The ${brokenSetup.name} ${brokenSetup.ending}, so no check ran.${networkNote(brokenSetup)}`;
    const fix = brokenSetup.name.startsWith("service ")
      ? `Correct repos.${name}.services. A service starts before \`setup\`, cannot write to the checkout, and has no network.`
      : `Correct repos.${name}.${brokenSetup.name}, or give it \`setupEnv\` or \`mounts\`.`;
    return [
      ...pins,
      failure(subject, withOutput(ending, brokenSetup.output), networkFirst(brokenSetup, fix)),
    ];
  }
  const diagnoses: Diagnosis[] = [];
  for (const check of audit.trials.checks) {
    const run = runs.get(check.name);
    if (!run) continue;
    if (ranNoTests(check, run)) diagnoses.push(await diagnoseNoTests(audit, check));
    else {
      diagnoses.push(diagnoseRun(subject, repo, check.name, run));
      if (isGreen(run) && audit.testChecks.includes(check))
        diagnoses.push(...(await diagnoseProof(audit, check, run)));
    }
  }
  if (diagnoses.length > 0) return [...pins, ...diagnoses];
  const fix = `Add the test command under repos.${name}.checks.`;
  return [...pins, warning(subject, "There are none, so an audit can prove nothing by running it.", fix)];
}

function diagnosePin(name: string, { status, text }: PinResult): Diagnosis {
  const subject = `${name} toolchain`;
  if (status === "met") return ok(subject, text);
  const fix =
    status === "unmet"
      ? `Install that version, and put it first on the service's PATH, or in repos.${name}.env.PATH and \`mounts\`.`
      : "Compare the versions yourself.";
  return warning(subject, text, fix);
}

function diagnoseRun(
  subject: string,
  { name, baseBranch }: FetchedRepo,
  check: string,
  run: CheckRun,
): Diagnosis {
  const key = `repos.${name}.checks.${check}`;
  if (isGreen(run)) {
    const count = run.tests ? `, with ${run.tests.length} ${run.tests.length === 1 ? "test" : "tests"}` : "";
    return ok(subject, `${check} passes on ${baseBranch}${count}.`);
  }
  const failed = failuresOf(run).map(({ id }) => id);
  if (run.exitedWell && failed.length === 0)
    return failure(subject, `${check} has no usable report: ${run.problem}`, `Correct ${key}.junit.`);
  const fix = networkFirst(run, `Repair ${baseBranch}, or correct ${key}.`);
  const ending = `${check} ${run.ending} on ${baseBranch}.${networkNote(run)}`;
  if (failed.length === 0) return failure(subject, withOutput(ending, run.output), fix);
  const detail = `${check} fails on ${baseBranch}, in ${failed.length} of its tests:`;
  return failure(subject, withOutput(detail, failed.slice(0, FAILURES_NAMED).join("\n")), fix);
}

function networkNote({ networkTrouble }: CheckRun): string {
  return networkTrouble ? ` ${networkTrouble}` : "";
}

function networkFirst({ networkTrouble }: CheckRun, fix: string): string {
  return networkTrouble
    ? `Add what it must reach to \`network.allow\`. If that is not the cause: ${fix}`
    : fix;
}
