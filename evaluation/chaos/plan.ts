import { createHash } from "node:crypto";

/** The first seven are one of each, so that a short run has them all. */
const STORIES = [
  ...(["passes", "rework", "stuck", "question", "cancelled", "closed", "planned"] as const),
  ...Array.from({ length: 5 }, () => "passes" as const),
];

/** Those under an agent strike while the story's agent runs. The others strike whatever is going on. */
const FAULTS = [
  "kill",
  "term",
  "freeze",
  "restart-redis",
  "kill-under-agent",
  "term-under-agent",
  "freeze-under-agent",
  "kill-after-commit",
  "git-outage-under-agent",
  "tracker-outage-under-agent",
] as const;

export const NODES = 3;
const DISPATCHES_PER_FAULT = 10;

export type Role = "worker" | "auditor" | "check";

export interface Fault {
  kind: (typeof FAULTS)[number];
  node: number;
  role: Role;
  delayMs: number;
}

export interface Story {
  number: number;
  kind: (typeof STORIES)[number];
  tracker: "github" | "linear";
  fault?: Fault;
}

/** A number from 0 up to 1 that depends on the seed and the question alone, not on what was asked before. */
export function roll(seed: number, ...question: (string | number)[]): number {
  return (
    createHash("sha256")
      .update([seed, ...question].join(" "))
      .digest()
      .readUInt32BE() /
    2 ** 32
  );
}

export function planFor(seed: number, dispatches: number): Story[] {
  const shuffled = <Item>(items: Item[], purpose: string): Item[] =>
    items
      .map((item, index) => ({ item, place: roll(seed, purpose, index) }))
      .toSorted((a, b) => a.place - b.place)
      .map(({ item }) => item);

  const deck = Array.from({ length: dispatches }, (_, index) => ({
    kind: STORIES[Math.floor(index / 2) % STORIES.length] ?? "passes",
    tracker: index % 2 === 0 ? ("github" as const) : ("linear" as const),
  }));
  const stories: Story[] = shuffled(deck, "order").map((card, index) => ({ number: index + 1, ...card }));

  const targets = shuffled(
    stories.filter(({ kind }) => kind !== "cancelled"),
    "targets",
  ).slice(0, Math.max(FAULTS.length, dispatches / DISPATCHES_PER_FAULT));
  for (const [index, story] of targets.entries()) {
    const kind = FAULTS[index % FAULTS.length] ?? "kill";
    // An outage comes just before what needs that host most: the push of a worker's files, or the delivery.
    const meetsOutage = kind === "git-outage-under-agent" ? "worker" : "auditor";
    const byChance = story.kind === "question" || roll(seed, "role", index) < 0.5 ? "auditor" : "worker";
    story.fault = {
      kind,
      node: Math.floor(roll(seed, "node", index) * NODES),
      role: kind.includes("outage") ? meetsOutage : byChance,
      delayMs: Math.floor(roll(seed, "delay", index) * 3000),
    };
  }
  return stories;
}
