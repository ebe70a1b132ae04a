import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { execa } from "execa";
import { PLAIN_GIT_ENV } from "../../../src/git/git.js";
import { entriesOf } from "../../../src/sandbox/filesystem/scratch.js";
import { type GitRemote, importedCommit } from "../../../test/stand-ins/git-remote.js";
import { sourceOf } from "../dispatch/history.js";
import { createRig, REPO, type Rig, TASK } from "../rig.js";
import { interleave, median, pairedRatio, until } from "../sampling.js";
import { cpuMsWithChildren } from "../service-process.js";
import type { Trial } from "../trial.js";

const FILES = 50_000;
const RUN_TESTS = `
for file in test/*.test.sh; do
  sh "$file" && result= || { result='<failure/>'; status=1; }
  cases="$cases<testcase name='$file' file='$file'>$result</testcase>"
done
echo "<testsuite>$cases</testsuite>" > junit.xml
exit $status
`;

/** The CPU time of a fix with its proof in a large repo, beside that of a plain clone. */
export async function benchLarge(trial: Trial): Promise<void> {
  const { report, sized } = trial;
  const rig = await createRig(trial);
  await addFiles(rig.remote, sized(FILES));
  const dataDir = join(rig.dir, "data");
  const node = await rig.start("all", {
    dataDir,
    repos: { [REPO]: { checks: { test: { run: "sh run-tests.sh", junit: "junit.xml" } } } },
    agents: { fixer: { kind: "command", command: ["sh", join(import.meta.dirname, "agent.sh")] } },
  });

  async function dispatchCpuMs(): Promise<number> {
    const total = async (): Promise<number> => (await cpuMsWithChildren(node.pid)) + (await rig.redisCpuMs());
    const before = await total();
    const issue = await rig.github.openIssue(TASK);
    await issue.assign();
    const { audit } = await rig.delivered(issue);
    if (audit?.proof?.failBefore.length !== 1) throw new Error("The audit did not prove the fix.");
    await until("the checkouts to go", async () => (await entriesOf(join(dataDir, "runs"))).length === 0);
    return (await total()) - before;
  }

  // The round that warms up fills the mirror and runs the tests on the base.
  const plan = { warmUp: 1, rounds: sized(3) };
  const [clones = [], ours = []] = await interleave(plan, [() => cloneCpuMs(rig), dispatchCpuMs]);
  report.figure("CPU time of a plain clone", median(clones), "ms");
  report.figure("CPU time of a dispatch, in all its processes", median(ours), "ms");
  report.atMost(4, "A dispatch, against a plain clone", pairedRatio(ours, clones), "x");
}

/** Counts what a clone over the network costs both ends. The clone is kept until the end, so its removal is free. */
async function cloneCpuMs({ dir, remote }: Rig): Promise<number> {
  const before = await cpuMsWithChildren(process.pid);
  const args = ["clone", "--quiet", "--no-local", remote.path, join(dir, `clone-${randomUUID()}`)];
  await execa("git", args, { env: PLAIN_GIT_ENV });
  return (await cpuMsWithChildren(process.pid)) - before;
}

async function addFiles(remote: GitRemote, count: number): Promise<void> {
  const files: Record<string, string> = {
    "run-tests.sh": RUN_TESTS,
    "test/hello.test.sh": "grep -q hello greeting.txt\n",
  };
  for (let file = 0; file < count; file += 1)
    files[`src/area-${file % 50}/part-${file % 2500}/file-${file}.js`] = sourceOf(file, 25);
  const input = `reset refs/heads/main\nfrom ${await remote.git("rev-parse", "main")}\n${importedCommit(files, 1)}`;
  await execa("git", ["fast-import", "--quiet"], { cwd: remote.path, input });
}
