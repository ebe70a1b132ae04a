import { mkdtemp } from "node:fs/promises";
import { join } from "node:path";
import type { Subject } from "../../audit/subject.js";
import type { Exam } from "../../dispatch/model/evidence.js";
import { removeTree } from "../../sandbox/filesystem/scratch.js";
import type { RunnerDeps } from "../../stages/deps.js";
import { writeExam } from "../../stages/exam/write.js";

/** Writes the exam while `use` runs its checks. An examiner that is still at work when `use` ends is stopped. */
export async function withLocalExam<T>(
  deps: RunnerDeps,
  { repo, settings, network, base, brief, log, track }: Omit<Subject, "directory">,
  [first, ...fallbacks]: string[],
  use: (exam: Subject["exam"]) => Promise<T>,
): Promise<T> {
  if (first === undefined) return use(undefined);
  const ended = new AbortController();
  const mirror = repo.withSignal(AbortSignal.any([repo.signal, ended.signal]));

  async function ask(name: string, [next, ...rest]: string[]): Promise<Exam> {
    const directory = await mkdtemp(join(deps.config.dataDir, "exam-"));
    // The identifier is the name of the branch, which can describe the change.
    const job = {
      mirror,
      settings,
      network,
      base,
      log,
      directory,
      brief: { ...brief, identifier: "the task" },
    };
    const { exam, obstacle } = await writeExam(deps, { ...job, agent: deps.agentNamed(name) }).finally(() =>
      removeTree(directory),
    );
    return obstacle === "outage" && next !== undefined ? ask(next, rest) : exam;
  }

  const exam = track("the examiner", () => ask(first, fallbacks));
  const settled = Promise.allSettled([exam]);
  try {
    return await use(() => exam);
  } finally {
    ended.abort();
    await settled;
  }
}
