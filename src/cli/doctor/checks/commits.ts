import { diagnoseSafely, type Diagnosis, failure, ok, skipped, warning } from "../../../common/diagnosis.js";
import { checkCanCommit, formatIdentity } from "../../../git/objects/authored.js";
import type { BaseCommit } from "../../../git/repository.js";
import type { CommitHost } from "../../../platforms/commit-host.js";
import { conflictsWith, hostCanSign, type PlannedCommits } from "../../../stages/commits/rule-conflicts.js";
import type { OpenRepo, StageDeps } from "../../../stages/deps.js";

const SAMPLE_BRANCH = "countersign/1-example";
/** The rules of a base that judge the commits of a pull request. The others limit pushes, which the bot never makes there. */
const MERGE_RULES = new Set(["signatures", "address", "message", "linear-history"]);

type RepoAtBase = OpenRepo & Required<BaseCommit> & { name: string };

/** Says how commits are made, and which of the branches' rules would refuse them. */
export function diagnoseCommits({ platforms }: StageDeps, repo: RepoAtBase): Promise<Diagnosis[]> {
  const { name, mirror, settings } = repo;
  const subject = `${name} commits`;
  return diagnoseSafely(subject, `Check repos.${name}.commits.`, async () => {
    await checkCanCommit(mirror, repo);
    const author = await mirror.authorFor?.(mirror, repo);
    if (!author) return [];
    const host = platforms.hostOf(name);
    const hasKey = author.signingKey !== undefined;
    const byHost = host ? hostCanSign(host, settings.commits) : false;
    const signature = hasKey
      ? "signed with the key"
      : byHost
        ? "signed where the rules require it"
        : "not signed";
    const made = ok(
      subject,
      `By ${formatIdentity(author)}, ${author.signoff ? "signed off, " : ""}${signature}.`,
    );
    const planned = { branch: SAMPLE_BRANCH, isNew: true, email: author.email, signed: hasKey || byHost };
    return [made, ...(host ? await diagnoseRules(host, repo, planned) : [])];
  });
}

async function diagnoseRules(
  host: CommitHost,
  { name, baseBranch, mirror: { signal } }: RepoAtBase,
  planned: PlannedCommits,
): Promise<Diagnosis[]> {
  const subject = `${name} rules`;
  const onBranch = await host.branchRules(name, planned.branch, signal, { isNew: true });
  const onBase = await host.branchRules(name, baseBranch, signal);
  const mergeRules = onBase.rules.filter(({ kind }) => MERGE_RULES.has(kind));
  const found = [
    ...conflictsWith(onBranch.rules, planned).map(({ problem, fix, certain }) =>
      (certain ? failure : warning)(
        subject,
        `A delivery ${certain ? "would" : "may"} be refused: the rules for the bot's branches ${problem}.`,
        fix,
      ),
    ),
    ...conflictsWith(mergeRules, planned).map(({ problem, fix }) =>
      warning(subject, `A merge may be refused: the rules for ${baseBranch} ${problem}.`, fix),
    ),
  ];
  const unread = [...new Set([...onBranch.unread, ...onBase.unread])];
  if (unread.length > 0)
    return [...found, skipped(subject, `The bot cannot read the repo's ${unread.join(" or ")}.`)];
  return found.length > 0 ? found : [ok(subject, "No rule that the bot can see refuses its commits.")];
}
