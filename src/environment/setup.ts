import { packageCacheFor } from "./package-cache.js";
// A setup runs the checkout's code, so `setupEnv` goes only to a checkout that people have vouched for. Any other commit
// is laid over such a checkout once its setup has ended.
import { rename } from "node:fs/promises";
import { dirname } from "node:path";
import type { Logger } from "pino";
import { approvedForSetup } from "../dispatch/model/audit-report.js";
import { type Checkout, createCheckout } from "../git/checkout.js";
import { withEmptyHome } from "../sandbox/filesystem/empty-home.js";
import { nulSeparated } from "../git/git.js";
import { layOver, watchReads } from "./overlay.js";
import { type ProcessResult, succeeded } from "../sandbox/process.js";
import { removeTree } from "../sandbox/filesystem/scratch.js";
import { leavingNoSecrets, withheld } from "./setup-secrets.js";

const TRIES = 3;

export interface Setup {
  run(this: void, env: Record<string, string>): Promise<ProcessResult>;
  /** The repo's `setupEnv`. */
  secrets: Record<string, string>;
  /** The digests of what people have approved. */
  approvals: readonly string[];
  /** Repeats the setup without its secrets, even where nothing calls for that. */
  withhold?: boolean;
  /** Whether a change to this file calls for a tree of its own. An installer may never remove what it once put there. */
  needsCleanTree?: (path: string) => boolean;
  log: Logger;
}

export interface SetupResult extends ProcessResult {
  /** It is the result of a run that had to do without the secrets. */
  withheld?: boolean;
  /** The checkout holds what a setup made from another commit, and that may differ from what its own would make. */
  inherited?: boolean;
}

interface Prepared {
  result: SetupResult;
  /** What the setup has made may not fit the checkout's own commit. */
  isOutdated: boolean;
}

/** It must be the first thing to run in the checkout. */
export async function setUp(checkout: Checkout, setup: Setup): Promise<SetupResult> {
  const { secrets, log } = setup;
  if (Object.keys(secrets).length === 0)
    return packageCacheFor(checkout).around(() => withRetries(setup, {}), log);
  const trusted = await trustedCommits(checkout, setup.approvals);
  const { result, isOutdated } = trusted.includes(checkout.commit)
    ? await withSecrets(checkout, setup, [])
    : await underneath(checkout, trusted, setup);
  if (!succeeded(result.ending) || !(isOutdated || setup.withhold)) return result;
  return { ...(await withRetries(setup, withheld(secrets))), withheld: true, inherited: result.inherited };
}

/** The nearest to the work first. */
async function trustedCommits(
  { options, source }: Checkout,
  approvals: readonly string[],
): Promise<string[]> {
  const approved = approvedForSetup(approvals);
  const known = approved && (await source.mirror.resolve(`${approved}^{commit}`));
  return known ? [known, options.base] : [options.base];
}

/** Sets up a trusted commit at the checkout's own path, since what a setup installs often names its path. */
async function underneath(checkout: Checkout, trusted: string[], setup: Setup): Promise<Prepared> {
  const { path, commit, options, source } = checkout;
  const [first = options.base, ...others] = trusted;
  const diff = ["diff-tree", "-r", "-z", "--name-status", "--no-renames", first, commit];
  const fields = nulSeparated((await source.mirror.git(diff)).stdout);
  const changed = fields.filter((_, index) => index % 2 === 1);
  const addsFiles = fields.some((status, index) => index % 2 === 0 && status !== "M");
  const aside = `${path}.changed`;
  await rename(path, aside);
  const under = await createCheckout(source.mirror, dirname(path), { ...options, commit: first });
  const { result, isOutdated } = await withSecrets(under, setup, changed);

  // A commit may have been approved and still be wrong, which must not stand in the way of its repair.
  const fallsBack = !succeeded(result.ending) && others.length > 0;
  if (fallsBack || changed.some((file) => setup.needsCleanTree?.(file))) {
    await removeTree(path);
    await rename(aside, path);
    return fallsBack ? underneath(checkout, others, setup) : { result, isOutdated: true };
  }
  await layOver(aside, path, [...changed, ".git"]);
  await removeTree(aside);
  // A tool can look for a file by its name, and leaves no trace of that.
  return { result: { ...result, inherited: isOutdated || addsFiles }, isOutdated };
}

/** What an agent left in the home could steer the setup, and what the setup writes there could hold its secrets. */
async function withSecrets(checkout: Checkout, setup: Setup, changed: string[]): Promise<Prepared> {
  const { path, home } = checkout;
  const wereRead = await watchReads(path, changed);
  let isOutdated = true;
  const run = async (): Promise<ProcessResult> => {
    const result = await withRetries(setup, setup.secrets);
    isOutdated = wereRead();
    return result;
  };
  const result = await withEmptyHome(home, () =>
    packageCacheFor(checkout).around(() => leavingNoSecrets([path, home], setup.secrets, run), setup.log),
  );
  return { result, isOutdated };
}

/** A setup leans on registries, so it gets more tries before anyone is blamed. One that met a limit would meet it again. */
async function withRetries({ run }: Setup, env: Record<string, string>): Promise<ProcessResult> {
  for (let tries = 1; ; tries += 1) {
    const result = await run(env);
    if (succeeded(result.ending) || ["deadline", "limit"].includes(result.ending.kind) || tries === TRIES)
      return result;
  }
}
