import { roll } from "../plan.js";

/** The first five cover every kind, so that a short run has them all. */
const KINDS = ["clash", "conflict", "single", "single", "unapproved", "single", "single", "single"] as const;
/** These strike while the head of the queue is being checked. */
const CHECK_FAULTS = ["push", "kill", "restart-redis", "freeze", "term"] as const;
/** These strike as the host receives the request to merge. All but `push` also lose its reply. */
const REQUEST_FAULTS = ["lost-reply", "push", "kill", "restart-redis", "freeze"] as const;

const SHORTEST_RUN = 5;
const DISPATCHES_PER_CASE = 10;

export interface MergeCase {
  /**
   * A `clash` is two changes that each pass and fail the check together, and a `conflict` is two that write the same
   * file. Only an outsider asks for an `unapproved` change to be merged.
   */
  kind: (typeof KINDS)[number];
  /** The number of each story in it. */
  numbers: number[];
  ground: "approval" | "command";
  checkFault?: (typeof CHECK_FAULTS)[number];
  requestFault?: (typeof REQUEST_FAULTS)[number];
}

/** Story numbers begin at `firstNumber`. The seed picks the grounds, and which fault meets which case. */
export function mergePlanFor(seed: number, dispatches: number, firstNumber: number): MergeCase[] {
  const length = Math.max(SHORTEST_RUN, Math.floor(dispatches / DISPATCHES_PER_CASE));
  const firstGround = roll(seed, "ground") < 0.5 ? 0 : 1;
  let [next, singles] = [firstNumber, 0];
  return Array.from({ length }, (_, index) => {
    const kind = KINDS[index % KINDS.length] ?? "single";
    const numbers = kind === "clash" || kind === "conflict" ? [next++, next++] : [next++];
    return {
      kind,
      numbers,
      ground: (index + firstGround) % 2 === 0 ? "approval" : "command",
      ...(kind === "single" && { checkFault: CHECK_FAULTS[(seed - 1 + singles++) % CHECK_FAULTS.length] }),
      ...(kind !== "unapproved" && {
        requestFault: REQUEST_FAULTS[(seed - 1 + index) % REQUEST_FAULTS.length],
      }),
    };
  });
}
