// A dispatch's checkpoints, as the mirror's last fetch found them on the remote.
import { standsOn } from "./commits.js";
import { PLAIN_GIT_ENV } from "./git.js";
import { checkpointRef, type Heads, type Mirror } from "./mirror.js";

interface Found {
  ref: string;
  commit: string;
}

/** The newest work that `since`, or a later run, has pushed. Null if `known` is as new. */
export async function unrecordedCheckpoint(
  mirror: Mirror,
  dispatchId: string,
  { since, known, heads }: { since: string; known: string | undefined; heads: Heads },
): Promise<Found | null> {
  const newer = (await checkpointsOf(mirror, dispatchId))
    .filter(({ ref }) => timeOf(ref) >= timeOf(since) && (known === undefined || timeOf(ref) > timeOf(known)))
    .toSorted((one, other) => timeOf(other.ref) - timeOf(one.ref));
  for (const found of newer) {
    // A run tries the remote with a commit of the base before it has any work.
    const author = await mirror.line(["log", "-1", "--format=%an", found.commit]);
    if (author === PLAIN_GIT_ENV.GIT_AUTHOR_NAME && !(await mirror.contains(heads.base, found.commit)))
      return found;
  }
  return null;
}

/** The refs of the runs between `afterRun` and `latest` that keep alive commits which neither it nor the base has. */
export async function refsOnLostHistory(
  mirror: Mirror,
  dispatchId: string,
  { latest, base, afterRun }: { latest: Found; base: string; afterRun: number },
): Promise<string[]> {
  const refs: string[] = [];
  for (const { ref, commit } of await checkpointsOf(mirror, dispatchId)) {
    const isReplaced = runOf(ref) > afterRun && runOf(ref) < runOf(latest.ref);
    if (isReplaced && !(await standsOn(mirror, commit, [base, latest.commit]))) refs.push(ref);
  }
  return refs;
}

async function checkpointsOf(mirror: Mirror, dispatchId: string): Promise<Found[]> {
  const listing = await mirror.line([
    "for-each-ref",
    "--format=%(refname) %(objectname)",
    checkpointRef(dispatchId, "*"),
  ]);
  return listing.split("\n").flatMap((line) => {
    const [ref, commit] = line.split(" ");
    return ref && commit ? [{ ref, commit }] : [];
  });
}

// A run's id, which ends its ref, is its number and its time. Numbers are used again after the store is lost.

function runOf(ref: string): number {
  return Number.parseInt(ref.slice(ref.lastIndexOf("/") + 1), 10);
}

function timeOf(refOrRunId: string): number {
  return Number.parseInt(refOrRunId.slice(refOrRunId.lastIndexOf("-") + 1), 36);
}
