// A setup runs the checkout's code, so `setupEnv` goes only to a checkout that people have vouched for. Any other commit
// is laid over such a checkout once its setup has ended.
import { rename } from "node:fs/promises";
import { dirname } from "node:path";
import type { Logger } from "pino";
import { approvedForSetup } from "../dispatch/audit-report.js";
import { type Checkout, createCheckout } from "./checkout.js";
import { withEmptyHome } from "./empty-home.js";
import { nulSeparated } from "./git.js";
import { layOver, watchReads } from "./overlay.js";
import { type ProcessResult, succeeded } from "./process.js";
import { removeTree } from "./scratch.js";
import { blankSecretsIn, withheld } from "./setup-secrets.js";

const TRIES = 3;

export interface Setup {
  run(this: void, env: Record<string, string>): Promise<ProcessResult>;
  /** The repo's `setupEnv`. */
  secrets: Record<string, string>;
  /** The digests of what people have approved. */
  approvals: readonly string[];
  /** Repeats the setup without its secrets, even where nothing calls for that. */
  withhold?: boolean;
  log: Logger;
}

/** `withheld` marks the result of a run that had to do without the secrets. */
export type SetupResult = ProcessResult & { withheld?: boolean };

/** It must be the first thing to run in the checkout. */
export async function setUp(checkout: Checkout, setup: Setup): Promise<SetupResult> {
  const { secrets, log } = setup;
  if (Object.keys(secrets).length === 0) return checkout.packages.around(() => withRetries(setup, {}), log);
  const trusted = await trustedCommit(checkout, setup.approvals);
  const { result, isOutdated } =
    trusted === checkout.commit
      ? await withSecrets(checkout, setup, [])
      : await underneath(checkout, trusted, setup);
  if (!succeeded(result.ending) || !(isOutdated || setup.withhold)) return result;
  return { ...(await withRetries(setup, withheld(secrets))), withheld: true };
}

async function trustedCommit(
  { commit, options, source }: Checkout,
  approvals: readonly string[],
): Promise<string> {
  const approved = commit === options.base ? undefined : approvedForSetup(approvals);
  return (approved && (await source.mirror.resolve(`${approved}^{commit}`))) || options.base;
}

interface Outcome {
  result: ProcessResult;
  /** The setup used a file that the change replaces, so what it made may not fit the change. */
  isOutdated: boolean;
}

/** Sets up the trusted commit at the checkout's own path, since what a setup installs often names its path. */
async function underneath(checkout: Checkout, trusted: string, setup: Setup): Promise<Outcome> {
  const { path, commit, options, source } = checkout;
  const diff = ["diff-tree", "-r", "-z", "--name-only", "--no-renames", trusted, commit];
  const changed = nulSeparated((await source.mirror.git(diff)).stdout);
  const aside = `${path}.changed`;
  await rename(path, aside);
  const under = await createCheckout(source.mirror, dirname(path), { ...options, commit: trusted });
  const outcome = await withSecrets(under, setup, changed);
  await layOver(aside, path, [...changed, ".git"]);
  await removeTree(aside);
  return outcome;
}

/** What an agent left in the home could steer the setup, and what the setup writes there could hold its secrets. */
async function withSecrets(checkout: Checkout, setup: Setup, changed: string[]): Promise<Outcome> {
  const { path, home, packages } = checkout;
  const wereRead = await watchReads(path, changed);
  let isOutdated = true;
  const result = await withEmptyHome(home, () =>
    packages.around(async () => {
      try {
        const ran = await withRetries(setup, setup.secrets);
        isOutdated = wereRead();
        return ran;
      } finally {
        await blankSecretsIn([path, home], setup.secrets);
      }
    }, setup.log),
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
