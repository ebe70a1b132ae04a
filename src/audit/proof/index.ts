import type { Proof } from "../../dispatch/audit-report.js";
import { runIn } from "../checks.js";
import type { Inquiry } from "../inquiry.js";
import { selectedOnBase } from "../runs/selection.js";
import type { Trial } from "../runs/trials.js";
import type { Suspicion } from "../suspicion.js";
import { findLostTests, type TestRuns } from "../tests/index.js";
import { tryCanaries } from "./canaries.js";
import { tryNewTests } from "./new-tests.js";
import { tryOldTests } from "./old-tests.js";
import { naming } from "./test-files.js";

/** Asks whether the green checks in `head` still mean something. */
export async function prove(
  inquiry: Inquiry,
  head: Trial,
): Promise<{ proof: Proof | null; suspicions: Suspicion[] }> {
  if (inquiry.testChecks.length === 0)
    return { proof: null, suspicions: await lostTests(inquiry, head, null) };
  const old = await tryOldTests(inquiry, head);
  const fresh = await tryNewTests(inquiry, head, old.trial);
  const suspicions = [
    ...(await lostTests(inquiry, head, old.trial)),
    ...(await tryCanaries(inquiry)),
    ...old.suspicions,
    ...fresh.suspicions,
    ...flakiness(head),
  ];
  return { proof: fresh.proof, suspicions };
}

async function lostTests(inquiry: Inquiry, head: Trial, oldTests: Trial | null): Promise<Suspicion[]> {
  const runs: TestRuns[] = [];
  for (const check of inquiry.trials.checks.filter(({ junit }) => junit)) {
    const run = runIn(head, check.name);
    runs.push({
      check: check.name,
      base: await selectedOnBase(inquiry, check, run),
      head: run.tests ?? [],
      baseTestsOnChange: oldTests?.runs.get(check.name)?.tests ?? null,
    });
  }
  return findLostTests(inquiry.change, runs);
}

function flakiness({ runs }: Trial): Suspicion[] {
  const flaky = [...runs.values()].flatMap((run) => run.flaky);
  if (flaky.length === 0) return [];
  const summary = `These tests are flaky: they failed, then passed on a rerun: ${naming(flaky)}. That is justified unless this change makes them so.`;
  return [{ kind: "flaky_tests", needsPerson: false, summary, places: [] }];
}
