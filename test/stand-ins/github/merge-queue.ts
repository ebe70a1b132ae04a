// GitHub's own merge queue. Each entry's group holds the base, the entries before it and the entry itself.
import type { Activity } from "./activity.js";
import { askGit, commitOf } from "./git.js";
import { checksOn, rulesFor } from "./merge-rules.js";
import { buildMerge, land } from "./pulls.js";
import type { QueueEntry, Repo, World } from "./world.js";

/** Builds the groups that are missing or outdated, and merges or removes the entries whose checks have ended. */
export function advanceQueue(world: World, activity: Activity, repo: Repo): void {
  if (repo.mergeQueue.length > 0)
    world.queueWork = world.queueWork.then(() => advance(world, activity, repo));
}

export async function removeEntry(activity: Activity, entry: QueueEntry): Promise<void> {
  const { pull, by } = entry;
  pull.repo.mergeQueue = pull.repo.mergeQueue.filter((other) => other !== entry);
  await deleteGroup(entry);
  await activity.announcePull("dequeued", pull, by);
}

async function deleteGroup({ pull, group }: QueueEntry): Promise<void> {
  if (group) await askGit(pull.repo.path, "update-ref", "-d", `refs/heads/${group.branch}`);
}

async function advance(world: World, activity: Activity, repo: Repo): Promise<void> {
  const lastGroups = new Map<string, string>();
  for (const entry of repo.mergeQueue.slice()) {
    const { pull, head, by } = entry;
    const { checks, queueMethod: method } = rulesFor(world, pull);
    const ahead = lastGroups.get(pull.base.ref);
    const base = ahead ?? (await commitOf(repo.path, `refs/heads/${pull.base.ref}`));
    if (base && entry.group?.base !== base) await buildGroup(activity, entry, base, method);
    if (!repo.mergeQueue.includes(entry)) continue;

    const { group } = entry;
    const results = checks.map((name) => checksOn(repo, group?.commit ?? "").get(name));
    if (!group || pull.state !== "open" || pull.head.sha !== head || results.includes("failed")) {
      await removeEntry(activity, entry);
      continue;
    }
    const isReady = !ahead && results.every((result) => result === "passed");
    const merge = { head, base: group.base, commit: group.commit };
    const landed = isReady && (await land(world, activity, pull, merge, { by, method }));
    if (landed) await landed.announced.then(() => removeEntry(activity, entry));
    else lastGroups.set(pull.base.ref, group.commit);
  }
}

/** Leaves the entry without a group if it conflicts. */
async function buildGroup(
  activity: Activity,
  entry: QueueEntry,
  base: string,
  method?: string,
): Promise<void> {
  const { pull, head, by } = entry;
  await deleteGroup(entry);
  entry.group = undefined;
  const commit = await buildMerge(pull, { head, base }, { by, method });
  if (!commit) return;
  const branch = `gh-readonly-queue/${pull.base.ref}/pr-${pull.number}-${base}`;
  await askGit(pull.repo.path, "update-ref", `refs/heads/${branch}`, commit);
  const group = (entry.group = { commit, base, branch });
  await activity.announcePush(pull.repo, { branch, before: "0".repeat(40), after: commit }, by);
  await activity.announceGroup({ ...entry, group });
}
