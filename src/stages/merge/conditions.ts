// Reads what decides whether a pull request may be merged.
import { namesDependencies } from "../../audit/change/roles.js";
import { repoNamed } from "../../config/repo-names.js";
import type { Config } from "../../config/schema/settings.js";
import { type Dispatch, pullRequestOf } from "../../dispatch/model/dispatch.js";
import type { PullInspected } from "../../dispatch/model/events.js";
import type { MergeConditions } from "../../dispatch/model/merge.js";
import { passToMerge } from "../../dispatch/rules/merging/conditions.js";
import { withdrawalIn } from "../../dispatch/rules/runs/reading.js";
import { nulSeparated } from "../../git/git.js";
import { isOwnCommitter } from "../../git/objects/authored.js";
import { commitsSince } from "../../git/objects/history.js";
import type { CodeHost } from "../../platforms/code-host.js";
import { readIssue, taskChangeIn } from "../current-task.js";
import type { StageDeps } from "../deps.js";
import { matchesCheckName } from "../inspect-ci.js";
import { fetchHeads } from "../remote/heads.js";

/** Files that bring in other people's code, in ecosystems whose manifests the audit does not read. */
const OTHER_DEPENDENCIES =
  /(?:^|\/)(?:(?:vendor|third[-_]party|node_modules)\/|(?:\.gitmodules|(?:Gem|Pod|Cart|Brew|cpan)file|gems\.rb|(?:composer|vcpkg|bower|elm|jsr)\.json|(?:pubspec|package|stack|environment|Chart|shard)\.ya?ml|mix\.exs|rebar\.config|Package\.(?:swift|resolved)|conanfile\.\w+|(?:deps|bb)\.edn|project\.clj|(?:Project|gleam|pixi)\.toml|DESCRIPTION|MODULE\.bazel|WORKSPACE(?:\.bazel)?|packages\.config|Directory\.\w+\.props|paket\.dependencies|build\.zig\.zon|dune-project|flake\.nix|ivy\.xml|[^/]+\.(?:lock|gemspec|podspec|(?:cs|fs|vb)proj|cabal|sbt|opam|nimble|rockspec|wrap))$)/;

type IsSuspended = (repo: string) => Promise<boolean>;

export interface HostedPull {
  host: CodeHost;
  repo: string;
  number: number;
}

export function hostedPullOf({ platforms }: StageDeps, dispatch: Dispatch): HostedPull | null {
  const pull = pullRequestOf(dispatch);
  const host = pull && platforms.hostOf(pull.repo);
  return pull && host ? { ...pull, host } : null;
}

export function mergesAutomatically({ repos }: Config, dispatch: Dispatch | null): boolean {
  return (repos[repoNamed(repos, dispatch?.target?.repo ?? "") ?? ""]?.merge ?? "never") !== "never";
}

/** Whether a merge is in prospect. If not, no request is spent on its conditions. */
export function mayMerge(config: Config, dispatch: Dispatch): boolean {
  return mergesAutomatically(config, dispatch) || dispatch.merge?.shown === true;
}

/** Adds the conditions to an inspection. Makes no request unless a merge is in prospect, or the host has formed a merge group. */
export async function inspectMerge(
  deps: StageDeps,
  dispatch: Dispatch,
  event: PullInspected,
  { isSuspended, forHostQueue }: { isSuspended: IsSuspended; forHostQueue: boolean },
  signal: AbortSignal,
): Promise<PullInspected> {
  const { merge } = dispatch;
  const pull = hostedPullOf(deps, dispatch);
  if (!pull || event.state !== "open") return event;
  const { host, repo, number } = pull;
  const leftHostQueue = merge?.call?.leftAt !== undefined;
  if (leftHostQueue) await host.leaveHostQueue?.(repo, number, signal);
  const isWanted = forHostQueue || mayMerge(deps.config, dispatch);
  if (!isWanted || dispatch.state !== "done") return { ...event, leftHostQueue };

  const conditions = await readConditions(deps, dispatch, pull, isSuspended, signal);
  // A pull request also leaves the host's queue by being merged, which the next inspection sees.
  const hasLeft = merge?.phase === "handed-over" && !conditions.hostQueue?.entered;
  if (hasLeft && (await host.readPullRequest(repo, number, signal)).state !== "open") return event;
  return { ...event, leftHostQueue, conditions };
}

export async function readConditions(
  deps: StageDeps,
  dispatch: Dispatch,
  { host, repo, number }: HostedPull,
  isSuspended: IsSuspended,
  signal: AbortSignal,
): Promise<MergeConditions> {
  const { merge, issue } = dispatch;
  const { settings, mirror } = await deps.openRepo(repo, signal);
  const pass = passToMerge(dispatch);
  const hasPass = typeof pass !== "string";
  const issueFacts = hasPass ? await readIssue(deps, dispatch, signal) : null;
  const isChanged = !issueFacts || taskChangeIn(issueFacts, dispatch) !== null;
  const isWithdrawn = issueFacts && withdrawalIn({ issueState: issueFacts }, dispatch);

  let unreviewed: MergeConditions["unreviewed"] = null;
  if (hasPass && settings.merge === "proven") {
    const diff = ["diff", "--name-only", "--no-renames", "-z", pass.base, pass.commit];
    const paths = nulSeparated((await mirror.gitOnce(diff)).stdout);
    const commits = await commitsSince(mirror, pass.base, pass.commit);
    unreviewed = {
      // A push during a round is not recorded. A commit that the host signed has the host as its committer.
      pushedTo: commits.some(
        ({ id, committer }) => !isOwnCommitter(committer) && !dispatch.delivery?.heads.includes(id),
      ),
      byTeam: await deps.platforms.tracker(issue.tracker).isByTeam(issue, signal),
      suspended: await isSuspended(repo),
      changesDependencies: paths.some((path) => namesDependencies(path) || OTHER_DEPENDENCIES.test(path)),
    };
  }
  const baseTip = merge?.redBase ? (await fetchHeads(deps, dispatch, signal)).base : null;
  const { approvals, requestsForChanges, checks, ...facts } = await host.readMergeFacts(repo, number, signal);
  const counts = (name: string): boolean =>
    !settings.pullRequests.ignoreChecks.some((glob) => matchesCheckName(glob, name));
  const named = (names: string[]): string[] => names.filter(counts).map((name) => deps.redact(name));
  return {
    ...facts,
    setting: settings.merge,
    delayMs: deps.config.limits.mergeDelay,
    approved: approvals.map(({ commit }) => commit),
    requestsForChanges: requestsForChanges.map(({ name }) => name),
    checks: { failing: named(checks.failing), pending: named(checks.pending) },
    phase: merge?.phase ?? "waiting",
    issue: isWithdrawn ? "withdrawn" : isChanged ? "changed" : "stands",
    baseTip,
    unreviewed,
  };
}
