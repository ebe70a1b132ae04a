import { PermanentError } from "../../common/errors.js";
import {
  baseOfDelivery,
  type Delivery,
  type Dispatch,
  pullRequestOf,
} from "../../dispatch/model/dispatch.js";
import type { Heads } from "../../git/mirror/mirror.js";
import { rebuildOnNewBase } from "../../git/mirror/rebuild.js";
import { isSameOrigin } from "../../git/remotes.js";
import type { CodeHost, PullRequestFacts } from "../../platforms/code-host.js";
import type { StageDeps } from "../deps.js";

export interface TargetHeads extends Heads {
  baseBranch: string;
  /** The actual state of the pull request that the dispatch records as open. */
  pullState?: Delivery["state"];
  /** That pull request's title and description. */
  pullText?: PullRequestFacts["text"];
}

/** Fetches the dispatch's branch, and the base that its pull request really has: a person may have changed that. */
export async function fetchHeads(
  deps: StageDeps,
  dispatch: Dispatch,
  signal: AbortSignal,
): Promise<TargetHeads> {
  const { target } = dispatch;
  if (!target) throw new Error(`Dispatch ${dispatch.id} has no repository to fetch from.`);
  if (dispatch.pullAudit) {
    const { number, headRef, fromFork } = dispatch.pullAudit;
    const { mirror } = await deps.openRepo(target.repo, signal, fromFork);
    await mirror.fetchRef(headRef, `refs/countersign/pulls/${number}`);
    return { ...(await mirror.fetch(dispatch.id, target)), baseBranch: target.baseBranch };
  }
  const pull = await readOpenPull(deps, dispatch, signal);
  let baseBranch = pull?.state === "open" ? pull.base : target.baseBranch;
  const { mirror, settings } = await deps.openRepo(target.repo, signal);
  const fetchBranches = (): Promise<Heads> => mirror.fetch(dispatch.id, { ...target, baseBranch });
  const fetched = await fetchBranches().catch(async (error: unknown) => {
    if (!(error instanceof PermanentError) || pull?.state === "open" || settings.base !== undefined)
      throw error;
    // The default branch may have been renamed since the round began.
    baseBranch = await mirror.defaultBranch();
    return fetchBranches();
  });
  const builtOn = baseOfDelivery(dispatch);
  const heads = builtOn ? await rebuildOnNewBase(mirror, fetched, builtOn, target.baseBranch) : fetched;
  return { ...heads, baseBranch, pullState: pull?.state, pullText: pull?.text };
}

/** Reads the dispatch's pull request, if it is recorded as open. */
export async function readOpenPull(
  { platforms }: StageDeps,
  dispatch: Dispatch,
  signal: AbortSignal,
): Promise<PullRequestFacts | undefined> {
  const { delivery } = dispatch;
  const pull = delivery?.state === "open" ? pullRequestOf(dispatch) : null;
  const host = pull && platforms.hostOf(pull.repo);
  return host && delivery ? readOwnPull(host, pull, delivery.branch, signal) : undefined;
}

/** After a repo's `host` is changed, the number can be that of an unrelated pull request. A migrated one keeps its branch. */
export async function readOwnPull(
  host: CodeHost,
  { repo, number, url }: { repo: string; number: number; url: string },
  branch: string,
  signal: AbortSignal,
): Promise<PullRequestFacts> {
  const facts = await host.readPullRequest(repo, number, signal);
  if (facts.branch === branch || isSameOrigin(url, (await host.locate(repo, signal)).webUrl)) return facts;
  throw new PermanentError(
    `The pull request ${url} is not on the code host that ${repo} has in the config. Restore the repo's \`host\` until that pull request is closed.`,
  );
}
