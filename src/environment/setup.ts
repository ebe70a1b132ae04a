// A setup runs the checkout's code, so `setupEnv` goes only to trusted commits: the base, or one that a person
// approved. Any other commit is overlaid on a trusted checkout after its setup has ended.
import { rename } from "node:fs/promises";
import { dirname } from "node:path";
import type { Logger } from "pino";
import { approvedForSetup } from "../dispatch/model/audit-report.js";
import { type Checkout, createCheckout } from "../git/checkout/checkout.js";
import { nulSeparated } from "../git/git.js";
import { removeTree } from "../sandbox/filesystem/scratch.js";
import { type ProcessResult, succeeded } from "../sandbox/process.js";
import { withEmptyHome } from "./empty-home.js";
import { overlay, watchReads } from "./overlay.js";
import { packageCacheFor } from "./package-cache.js";
import { withDummyValues, withSecretCleanup } from "./setup-secrets.js";

const TRIES = 3;

export interface Setup {
  run(this: void, env: Record<string, string>): Promise<ProcessResult>;
  /** The repo's `setupEnv`. */
  secrets: Record<string, string>;
  /** Digests of approved findings. One may name a commit whose setup is allowed the secrets. */
  approvals: readonly string[];
  /** Always repeats the setup without its secrets. */
  withhold?: boolean;
  /** Whether a change to this file needs a clean tree, since installers may leave old files behind. */
  needsCleanTree?: (path: string) => boolean;
  /** `run` also starts processes that see the checkout read-only, whose reads leave no access times. */
  hidesReads?: boolean;
  /** Set if the repo has an `install`, which takes the place of the package cache. */
  installed?: Installed;
  log: Logger;
}

/** The snapshot of the install that a checkout holds. */
export interface Installed {
  /** Whether trusted code made it, and it suits this commit too. */
  isTrustedFor(this: void, commit: string): Promise<boolean>;
  copyInto(this: void, checkout: Checkout): Promise<void>;
}

export interface SetupResult extends ProcessResult {
  /** What messages call the command that gave this result: `install`, `service db` or `setup`. */
  name: string;
  /** This setup ran without its secrets. */
  withheld?: boolean;
  /** The checkout holds setup output from another commit, which may differ from this commit's. */
  inherited?: boolean;
  /** What the install added to the checkout, or changed there. */
  installedPaths?: string[];
}

interface SetupAttempt {
  result: Omit<SetupResult, "name">;
  /** The setup's output may be stale for the checkout's commit. */
  isOutdated: boolean;
}

/** Runs the repo's setup. Nothing else may have run in the checkout yet. */
export async function setUp(checkout: Checkout, setup: Setup): Promise<SetupAttempt["result"]> {
  const { secrets, installed } = setup;
  if (Object.keys(secrets).length === 0)
    return withPackageCache(checkout, setup, () => withRetries(setup, {}));
  const trusted: string[] = [];
  for (const commit of await trustedCommits(checkout, setup.approvals))
    if (!installed || (await installed.isTrustedFor(commit))) trusted.push(commit);
  if (trusted.length === 0)
    return { ...(await withRetries(setup, withDummyValues(secrets))), withheld: true };
  const { result, isOutdated } = trusted.includes(checkout.commit)
    ? await withSecrets(checkout, setup, [])
    : await setUpAndOverlay(checkout, trusted, setup);
  if (!succeeded(result.ending) || !(isOutdated || setup.withhold)) return result;
  return {
    ...(await withRetries(setup, withDummyValues(secrets))),
    withheld: true,
    inherited: result.inherited,
  };
}

/** The approved commit, if any, then the base. */
export async function trustedCommits(
  { options, source }: Checkout,
  approvals: readonly string[],
): Promise<string[]> {
  const approved = approvedForSetup(approvals);
  const known = approved && (await source.mirror.resolve(`${approved}^{commit}`));
  return known ? [known, options.base] : [options.base];
}

/** Sets up a trusted commit, then overlays the work. It uses the checkout's path, which installs often embed. */
async function setUpAndOverlay(checkout: Checkout, trusted: string[], setup: Setup): Promise<SetupAttempt> {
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

  // An approved commit can have a broken setup. Fall back to the base, so that it can be fixed.
  const fallsBack = !succeeded(result.ending) && others.length > 0;
  if (fallsBack || changed.some((file) => setup.needsCleanTree?.(file))) {
    await removeTree(path);
    await rename(aside, path);
    return fallsBack ? setUpAndOverlay(checkout, others, setup) : { result, isOutdated: true };
  }
  await overlay(aside, path, [...changed, ".git"]);
  await removeTree(aside);
  // Access times show only reads. If the change adds a file, the setup may have looked for it and acted on its absence.
  return { result: { ...result, inherited: isOutdated || addsFiles }, isOutdated };
}

/** Uses an empty home: an agent's files could influence the setup, and the setup could write secrets there. */
async function withSecrets(checkout: Checkout, setup: Setup, changed: string[]): Promise<SetupAttempt> {
  const { path, home } = checkout;
  let isOutdated = true;
  const run = async (): Promise<ProcessResult> => {
    const wereRead = await watchReads(path, changed);
    const result = await withRetries(setup, setup.secrets);
    isOutdated = setup.hidesReads ? changed.length > 0 : wereRead();
    return result;
  };
  const result = await withEmptyHome(home, async () => {
    await setup.installed?.copyInto(checkout);
    return withPackageCache(checkout, setup, () => withSecretCleanup([path, home], setup.secrets, run));
  });
  return { result, isOutdated };
}

function withPackageCache(
  checkout: Checkout,
  { installed, log }: Setup,
  run: () => Promise<ProcessResult>,
): Promise<ProcessResult> {
  return installed ? run() : packageCacheFor(checkout).around(run, log);
}

/** Retries, since registries are flaky. A timeout or resource limit would only recur. */
export async function withRetries(
  { run }: Pick<Setup, "run">,
  env: Record<string, string>,
): Promise<ProcessResult> {
  for (let tries = 1; ; tries += 1) {
    const result = await run(env);
    if (succeeded(result.ending) || ["deadline", "limit"].includes(result.ending.kind) || tries === TRIES)
      return result;
  }
}
