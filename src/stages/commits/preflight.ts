import { assignmentOf } from "../../dispatch/model/dispatch.js";
import { StageError } from "../../dispatch/stage-error.js";
import type { Heads } from "../../git/mirror/mirror.js";
import { checkCanCommit } from "../../git/objects/authored.js";
import type { OpenRepo, StageDeps } from "../deps.js";
import type { StageContext } from "../stage.js";
import { conflictsWith, hostCanSign } from "./rule-conflicts.js";

/** Stops before a worker is paid if its work could not be signed, or the branch's rules are sure to refuse it. */
export async function checkCommitsCanLand(
  { platforms }: StageDeps,
  { mirror, settings: { commits } }: OpenRepo,
  heads: Heads,
  { dispatch, signal }: StageContext,
): Promise<void> {
  await checkCanCommit(mirror, heads);
  const author = await mirror.authorFor?.(mirror, heads);
  const { repo, branch } = assignmentOf(dispatch).target;
  const host = platforms.hostOf(repo);
  if (!host || !author) return;
  const isNew = heads.published === null;
  const { rules } = await host.branchRules(repo, branch, signal, { isNew, fresh: true });
  const signed = commits.signingKey !== undefined || hostCanSign(host, commits);
  const refusals = conflictsWith(rules, { branch, isNew, email: author.email, signed }).filter(
    ({ certain }) => certain,
  );
  if (refusals.length === 0) return;
  const detail = `The rules for \`${branch}\` would refuse the delivery, so no worker was started.`;
  const output = refusals.map(({ problem, fix }) => `The rules ${problem}. ${fix}`).join("\n");
  throw new StageError({ fault: "push_rejected", detail, output }, { permanent: true });
}
