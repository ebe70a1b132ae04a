// The entry points of the reader threads. `reader.ts` calls and documents each of them.
import { Repository } from "../../git/repository.js";
import { type Change, type ChangeData, changeFrom } from "../change/change.js";
import { type Patch, readPatch } from "../change/patch.js";
import { findSuspicions } from "../guards/index.js";
import { refusalsOf } from "../guards/refusals.js";
import { findHarnessChanges } from "../harness/index.js";
import { withCanary } from "../proof/plant-canary.js";
import { holdsSecret } from "../secrets/added.js";
import { blankAddedSecrets } from "../secrets/blank.js";
import {
  findIdleTests,
  findLostTests,
  findRenamedTests,
  lostTestsAreIntact,
  type Runner,
} from "../tests/index.js";

export { readReports as reports } from "../checks/junit/index.js";

interface ChangeTask<Input, Value> {
  (task: { change: ChangeData; input: Input }): Promise<{ value: Value; unread: Set<string> }>;
}

export const refusals = changeTask(refusalsOf);
export const harness = changeTask(findHarnessChanges);
export const suspicions = changeTask(findSuspicions);
export const lostTests = changeTask(findLostTests);
export const renamedTests = changeTask(findRenamedTests);
export const intactTests = changeTask(lostTestsAreIntact);
export const idleTests = changeTask(
  (change, runners: (Omit<Runner, "reaches"> & { reached: Set<string> })[]) =>
    findIdleTests(
      change,
      runners.map((runner) => ({ ...runner, reaches: (path) => runner.reached.has(path) })),
    ),
);

export function canary({
  path,
  source,
  name,
}: Record<"path" | "source" | "name", string>): Promise<string | null> {
  return withCanary(path, source, name);
}

export function patch({ gitDir, base, head }: Omit<ChangeData, "files">): Promise<Patch> {
  return readPatch(repoAt(gitDir), base, head);
}

export function blanked(task: {
  gitDir: string;
  since: string[];
  tree: string;
  known: string[];
}): ReturnType<typeof blankAddedSecrets> {
  return blankAddedSecrets(repoAt(task.gitDir), task.since, task.tree, task.known);
}

export function secretInFile({ path, known }: { path: string; known: string[] }): Promise<boolean> {
  return holdsSecret(path, known);
}

function changeTask<Input, Value>(
  read: (change: Change, input: Input) => Promise<Value>,
): ChangeTask<Input, Value> {
  return async ({ change: data, input }) => {
    const change = changeFrom(repoAt(data.gitDir), data);
    return { value: await read(change, input), unread: change.unread };
  };
}

/** No abort signal is needed: stopping a run ends the thread, and git exits when its pipes close. */
function repoAt(gitDir: string): Repository {
  return new Repository(gitDir, new AbortController().signal);
}
