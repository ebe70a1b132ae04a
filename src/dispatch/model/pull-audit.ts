// The audit of someone else's pull request. It is a dispatch whose issue is the pull request.
import { z } from "zod";
import type { Issue, Person } from "./issue.js";

/** The pull request as the service last saw it. Its repo and its base are the dispatch's target. */
export const auditedPullSchema = z.object({
  number: z.int(),
  url: z.string(),
  state: z.enum(["open", "merged", "closed"]),
  head: z.hex(),
  /** The ref in the base's repo from which git can fetch `head`. */
  headRef: z.string().startsWith("refs/"),
  fromFork: z.boolean(),
  draft: z.boolean(),
  /** Changes when the task does. */
  taskDigest: z.string(),
  /** The task is the pull request's own title and description. */
  ownTask: z.boolean(),
  /** When the reading began, since readings can be applied out of order. */
  readAt: z.number(),
});
export type AuditedPull = z.infer<typeof auditedPullSchema>;

/** One reading of such a pull request, with what the config says about it. */
export interface PullReading {
  pull: AuditedPull;
  issue: Issue;
  target: { repo: string; baseBranch: string; branch: string; webUrl: string | null };
  author: Person;
  /** It is audited without being asked for. */
  automatic: boolean;
  /** Why it may not be audited, whoever asks. */
  refusal: string | null;
}

/** Why the reading voids the audit, as a sentence. Null if it does not. */
export function voidingChange(
  known: { pullAudit?: AuditedPull; target: { baseBranch: string } | null },
  { pull, target }: PullReading,
): string | null {
  const { pullAudit } = known;
  if (pull.head !== pullAudit?.head || pull.fromFork !== pullAudit.fromFork) return "This commit is new.";
  if (target.baseBranch !== known.target?.baseBranch) return "The base has changed.";
  return pull.taskDigest === pullAudit.taskDigest ? null : "The task has changed.";
}
