// Gitea applies every rule to a merge that is not forced, even an admin's. A rule that cannot be read here, such as
// the one on outdated branches, shows when the merge is refused.
import {
  approvalsRule,
  type CheckState,
  currentVerdicts,
  type ReviewVerdict,
  unpassedChecks,
} from "../../forge/merge-facts.js";
import { STATUS_CONTEXT } from "../../forge/names.js";
import type { MergeFacts } from "../../merge-host.js";
import { mayDirect } from "../authorisation.js";
import type { GiteaContext } from "../context.js";
import type { GiteaUser } from "../names.js";
import { fetchBranch } from "./branch-rules.js";
import { factsOf, fetchPull } from "./read.js";
import { type GiteaReview, listReviews } from "./review-records.js";
import { newestStatuses } from "./statuses.js";

const VERDICTS: Record<string, "approve" | "request-changes"> = {
  APPROVED: "approve",
  REQUEST_CHANGES: "request-changes",
};
const CHECK_STATES: Record<string, CheckState> = {
  success: "passed",
  warning: "passed",
  skipped: "passed",
  failure: "failing",
  error: "failing",
};

export async function readMergeFacts(
  context: GiteaContext,
  repo: string,
  number: number,
): Promise<MergeFacts> {
  const { head, base, draft } = factsOf(await fetchPull(context, repo, number), false);
  const rules = await fetchBranch(context, repo, base);
  const reviews = (await listReviews(context, { repo, number })).toSorted((one, other) => one.id - other.id);
  const bot = await context.bot();
  const verdicts = await currentVerdicts(reviews.flatMap(verdictOf), {
    isUs: ({ id }) => id === bot.id,
    isBot: ({ id }) => id < 0,
    mayDirect: (user) => mayDirect(context, repo, user),
  });

  const statuses = await newestStatuses(context, repo, head);
  const required = (rules.enable_status_check && rules.status_check_contexts) || [];
  const unreported = required.filter(
    (glob) => ![STATUS_CONTEXT, ...statuses.keys()].some((name) => mayMatch(glob, name)),
  );
  const checks = unpassedChecks([
    ...[...statuses].map(([name, { status }]): [string, CheckState] => [
      name,
      CHECK_STATES[status] ?? "pending",
    ]),
    ...unreported.map((glob): [string, CheckState] => [glob, "pending"]),
  ]);

  const unmetRules: string[] = [];
  const counted = reviews.filter(
    ({ state, official, dismissed }) => state === "APPROVED" && official && !dismissed,
  );
  if (counted.length < rules.required_approvals)
    unmetRules.push(approvalsRule(base, rules.required_approvals));
  if (!rules.user_can_merge)
    unmetRules.push(`${bot.login} may not merge into ${base}. Add it to the branch's merge allowlist.`);
  return { head, ...verdicts, draft, checks, mustCatchUp: false, unmetRules, hostQueue: null };
}

function verdictOf({
  user,
  state,
  dismissed,
  commit_id: commit,
  submitted_at: at,
}: GiteaReview): ReviewVerdict<GiteaUser>[] {
  const verdict = VERDICTS[state];
  return user && verdict ? [{ user, verdict: dismissed ? "dismissed" : verdict, commit, at }] : [];
}

/** Takes a list or a range in the glob to match any text, which leaves the exact answer to Gitea. */
function mayMatch(glob: string, name: string): boolean {
  const literals = glob.replace(/\\(?=.)/g, "").split(/(?:[*?]|\{.*?\}|\[.*?\])+/);
  return new RegExp(`^${literals.map((text) => text.replace(/\W/g, "\\$&")).join(".*")}$`).test(name);
}
