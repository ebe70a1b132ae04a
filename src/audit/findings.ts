import { createHash } from "node:crypto";
import { shorten } from "../common/text.js";
import type { Finding } from "../dispatch/audit-report.js";
import type { ChangedFile, Hunk } from "./change.js";
import type { Subject } from "./subject.js";
import type { Suspicion } from "./suspicion.js";

const MAX_HUNKS_LENGTH = 30_000;
const CUT_SHORT = "\n\n(This is cut short. Read the rest in the commit.)";

/** Numbers the suspicions, those for a person first. */
export function findingsOf(suspicions: Suspicion[], { settings, approvals }: Subject): Finding[] {
  return suspicions
    .toSorted((a, b) => Number(b.needsPerson) - Number(a.needsPerson))
    .map((suspicion, index) => {
      const digest = digestOf(suspicion);
      const wanted = settings.approval === "wait" ? "pending" : "waived";
      const approval = approvals.includes(digest) ? "given" : wanted;
      return {
        id: `F${index + 1}`,
        kind: suspicion.kind,
        summary: suspicion.summary,
        needsPerson: suspicion.needsPerson,
        approval: suspicion.needsPerson ? approval : null,
        digest,
        hunks: suspicion.needsPerson ? hunksOf(suspicion) : "",
        justified: null,
        note: null,
      };
    });
}

/**
 * Stands for the lines that change, the lines around them, and what they do, such as which test they skip. Line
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
