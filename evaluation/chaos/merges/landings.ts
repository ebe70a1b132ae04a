import type { MergingRepo } from "./repo.js";

/** One move of main that no teammate made. */
export interface Landing {
  commit: string;
  tree: string;
  /** The stories whose work it brought to main. */
  stories: number[];
  /** The teammate's commits since the landing before it, each with the time of its push. */
  afterPushes: { commit: string; at: number }[];
  /** The ports that two files name, for which the check would fail. */
  clashes: string[];
}

/** Oldest first, from the remote's reflog. */
export async function readLandings({ remote, pushes }: MergingRepo): Promise<Landing[]> {
  const tips = (await remote.git("reflog", "show", "--format=%H", "main"))
    .split("\n")
    .filter(Boolean)
    .toReversed();
  const landings: Landing[] = [];
  let afterPushes: Landing["afterPushes"] = [];
  let before = await remote.git("rev-list", "--max-parents=0", "main");
  for (const commit of tips) {
    const at = pushes.get(commit);
    if (at !== undefined) afterPushes.push({ commit, at });
    else {
      const changed = await remote.git("diff", "--name-only", before, commit);
      const ports = (await remote.git("grep", "-h", "", commit, "--", "ports")).split("\n");
      landings.push({
        commit,
        tree: await remote.git("rev-parse", `${commit}^{tree}`),
        stories: [...changed.matchAll(/^story-(\d+)-attempt-1/gm)].map(([, number]) => Number(number)),
        afterPushes,
        clashes: ports.filter((port, index) => ports.indexOf(port) !== index),
      });
      afterPushes = [];
    }
    before = commit;
  }
  return landings;
}
