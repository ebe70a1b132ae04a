import { createHash } from "node:crypto";
import type { z } from "zod";
import { shorten } from "../../common/text.js";
import { type Finding, findingSchema, setupApprovalOf } from "../../dispatch/model/audit-report.js";
import type { Change, ChangedFile, Hunk } from "../change/change.js";
import { TEST_KEY } from "../secrets/test-keys.js";
import type { Subject } from "../subject.js";
import type { Suspicion } from "./suspicion.js";

const MAX_HUNKS_LENGTH = 30_000;
const CUT_SHORT = "\n\n(This is cut short. Read the rest in the commit.)";

export const observationSchema = findingSchema.pick({
  kind: true,
  summary: true,
  needsPerson: true,
  digest: true,
  hunks: true,
});
/** A suspicion as plain text, which can be stored. It has no number, approval or answer yet. */
export type Observation = z.infer<typeof observationSchema>;

export function observationOf(suspicion: Suspicion): Observation {
  const { kind, summary, needsPerson } = suspicion;
  const hunks = needsPerson ? hunksOf(suspicion) : "";
  return { kind, summary, needsPerson, digest: digestOf(suspicion), hunks };
}

/** Numbers the observations. Those that need a person come first. */
export function findingsOf(observations: Observation[], { settings, approvals }: Subject): Finding[] {
  return observations
    .toSorted((a, b) => Number(b.needsPerson) - Number(a.needsPerson))
    .map((observation, index) => {
      // Waiving leaves a finding to the pull request's review. That is too late for a key, which is public by then.
      const wanted = settings.approval === "wait" || observation.kind === TEST_KEY ? "pending" : "waived";
      const approval = approvals.includes(observation.digest) ? "given" : wanted;
      return {
        id: `F${index + 1}`,
        ...observation,
        approval: observation.needsPerson ? approval : null,
        justified: null,
        note: null,
      };
    });
}

/** Asks a person to let the setup run a commit's code with `setupEnv`. No setting waives it. */
export function setupEnvFinding({ files }: Change, commit: string): Finding {
  const observation = observationOf({
    kind: "needs_setup_env",
    summary:
      "The setup fails on this change without `setupEnv`. Code that a worker has changed gets those secrets only with an approval. " +
      "Approve only if the setup's output shows that it needs them: any code of this commit that it runs can then read them.",
    needsPerson: true,
    places: files.map((file) => ({ file })),
  });
  const digest = setupApprovalOf(commit);
  return { id: "F1", ...observation, digest, approval: "pending", justified: null, note: null };
}

/**
 * Identifies a finding for approval: its summary, the changed lines and the lines around them. Line
 * numbers are left out, so that an approval survives edits elsewhere in the file.
 */
function digestOf({ kind, summary, places }: Suspicion): string {
  const content = places.map(({ file, hunks = file.hunks }) => [
    file.path,
    file.status,
    hunks.length === 0
      ? file.identity
      : hunks.map(({ text }) => text.split("\n").filter((line) => !line.startsWith("@@"))),
  ]);
  return createHash("sha256")
    .update(JSON.stringify([kind, summary.replace(/:\d+/g, ""), content]))
    .digest("hex");
}

function hunksOf({ places }: Suspicion): string {
  const whole = places.map(diffOf).join("\n");
  if (whole.length <= MAX_HUNKS_LENGTH) return whole;
  return `${shorten(whole, MAX_HUNKS_LENGTH - CUT_SHORT.length)}${CUT_SHORT}`;
}

function diffOf({ file, hunks = file.hunks }: { file: ChangedFile; hunks?: Hunk[] }): string {
  const from = file.status === "added" ? "/dev/null" : `a/${file.path}`;
  const to = file.status === "deleted" ? "/dev/null" : `b/${file.path}`;
  const body =
    hunks.length > 0
      ? hunks.map(({ text }) => text)
      : [`(no lines to show; its mode and id are ${file.identity})`];
  return [`--- ${from}`, `+++ ${to}`, ...body].join("\n");
}
