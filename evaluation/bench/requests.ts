import { startLinear } from "../../test/stand-ins/linear/index.js";
import { CHECKS, createRig, REPO, TASK } from "./rig.js";
import type { Trial } from "./trial.js";

/** Edits of the status comment, and their counterpart in an agent session. */
const LINEAR_PROGRESS = ["memo", "commentUpdate", "agentActivityCreate"];

/** What a clean dispatch takes from each tracker's rate limits. It is a node's first, so nothing is cached. */
export async function benchRequests(trial: Trial): Promise<void> {
  await countOnGitHub(trial);
  await countOnLinear(trial, "apiKey");
  await countOnLinear(trial, "oauth");
}

async function countOnGitHub(trial: Trial): Promise<void> {
  const rig = await createRig(trial);
  await rig.start("all");
  const issue = await rig.github.openIssue(TASK);
  await rig.quiet();
  const before = rig.github.requests().length;
  await issue.assign();
  await rig.delivered(issue);

  const operations = rig.github
    .requests()
    .slice(before)
    .map(({ operation }) => operation);
  trial.report.atMost(
    5,
    "GitHub, things created",
    operations.filter((name) => name.startsWith("create-")).length,
  );
  trial.report.atMost(25, "GitHub, API requests", operations.length);
  printTally(operations);
}

async function countOnLinear(trial: Trial, auth: "apiKey" | "oauth"): Promise<void> {
  const rig = await createRig(trial);
  const linear = await startLinear({ auth });
  trial.closers.add(() => linear.stop());
  const repos = { [REPO]: { checks: CHECKS, linear: { teams: ["ENG"] } } };
  linear.deliverTo((await rig.start("all", { linear: linear.config, repos })).url);
  const issue = await linear.openIssue(TASK);
  await rig.quiet();
  const before = linear.requests().length;
  await issue.assign();
  await rig.delivered(issue);

  const operations = linear
    .requests()
    .slice(before)
    .map(({ operation, variables }) => ("metadata" in variables ? "memo" : operation));
  trial.report.figure(`Linear with ${auth}, API requests`, operations.length);
  trial.report.atMost(
    15,
    "Progress aside",
    operations.filter((name) => !LINEAR_PROGRESS.includes(name)).length,
  );
  printTally(operations);
}

function printTally(operations: string[]): void {
  const tally = [...new Set(operations)].map(
    (name) => `${operations.filter((other) => other === name).length} ${name}`,
  );
  console.log(`    ${tally.join(", ")}`);
}
