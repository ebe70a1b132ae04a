// Runs a repo's `install` in a throwaway checkout, and keeps the result as a snapshot for every checkout that it suits.
import { createHash, randomUUID } from "node:crypto";
import { dirname, join } from "node:path";
import type { Logger } from "pino";
import { keyedLimit } from "../../common/keyed-limit.js";
import type { Track } from "../../common/track.js";
import type { RepoConfig } from "../../config/schema/settings.js";
import { StageError } from "../../dispatch/stage-error.js";
import { type Checkout, createCheckout } from "../../git/checkout/checkout.js";
import { realPath } from "../../sandbox/filesystem/paths.js";
import { removeTree } from "../../sandbox/filesystem/scratch.js";
import { describeFailure, type ProcessResult, succeeded } from "../../sandbox/process.js";
import { keepPnpmStoreIn } from "../package-cache.js";
import { withDummyValues, withSecretCleanup } from "../setup-secrets.js";
import { type Installed, type Setup, type SetupResult, trustedCommits, withRetries } from "../setup.js";
import { copyFiles, fits, takeFiles } from "./files.js";
import { toolchainOf } from "./fingerprint.js";
import { declaredBy, givesSameResult, haveSameFiles, type InstallInputs } from "./inputs.js";
import { type Snapshot, Snapshots } from "./snapshots.js";
import { type InstallTrace, startTrace } from "./trace.js";

export interface InstallContext extends Pick<Setup, "approvals" | "withhold">, Pick<InstallInputs, "roleOf"> {
  repo: RepoConfig;
  /** A worker without a sandbox can reach the snapshots, so none from such a time serves a sandboxed run. */
  sandboxed: boolean;
  /** A worker is about to run, and may repair a failed install. It gets the failure even if the base fails too. */
  mayRepair?: boolean;
  log: Logger;
}

/** Runs a command with exactly these variables of the repo's. */
export type RunInstall = (
  checkout: Checkout,
  command: string,
  env: Record<string, string>,
) => Promise<ProcessResult>;

/** A commit that the install may run on, and the key of its snapshots. */
interface InstallSource {
  commit: string;
  key: string;
  /** The base or an approved commit, which gets `setupEnv`. */
  isTrusted: boolean;
}

/** Raise this when the content or the meaning of a snapshot changes. */
const VERSION = 1;
/** An audit sets these for its checks. The install does without, so that the worker and every audit share it. */
const AUDIT_VARIABLES = ["COUNTERSIGN_BASE", "PYTEST_ADDOPTS"];
/** These tools otherwise name their virtualenv after a hash of the checkout's path. */
const PORTABLE = { POETRY_VIRTUALENVS_IN_PROJECT: "true", PIPENV_VENV_IN_PROJECT: "1" };
const COPIED: ProcessResult = {
  ending: { kind: "exit", code: 0 },
  stdout: "",
  stdoutCut: false,
  tail: "",
  durationMs: 0,
};

const oneAtATime = keyedLimit(1);

export class Installer {
  private readonly snapshots: Snapshots;
  private readonly inputs: InstallInputs;
  private readonly env: Record<string, string>;

  constructor(
    private readonly checkout: Checkout,
    { run: command, files }: NonNullable<RepoConfig["install"]>,
    private readonly context: InstallContext,
  ) {
    const { roleOf, repo } = context;
    this.snapshots = new Snapshots(checkout.mirror.path);
    this.inputs = { repo: checkout.mirror, command, roleOf, isDeclared: declaredBy(files, roleOf) };
    const own = Object.entries(repo.env).filter(([name]) => !AUDIT_VARIABLES.includes(name));
    this.env = { ...PORTABLE, ...Object.fromEntries(own) };
  }

  /** Whether the checkout can be filled without running the install. */
  async isReady(): Promise<boolean> {
    return (await this.findAmong(await this.sources())) !== null;
  }

  /** Fills the checkout, in which nothing may have run yet. `installed` is missing if the install failed. */
  async install(run: RunInstall, track: Track): Promise<{ result: SetupResult; installed?: Installed }> {
    const { checkout, context, inputs } = this;
    const sources = await this.sources();
    const { source, made } =
      (await this.findAmong(sources)) ?? (await track("the install", () => this.makeAmong(sources, run)));
    const withheld = !source.isTrusted && Object.keys(context.repo.setupEnv).length > 0;
    const label = { name: "install", ...(withheld && { withheld }) };
    if ("ending" in made) {
      if (!context.mayRepair)
        await track("the install, to see whether it fails on the base too", () =>
          this.throwIfBaseFailsToo(sources, run),
        );
      return { result: { ...made, ...label } };
    }
    await track("copying the installed files", () =>
      checkout.ensureLayer(made.id, () => copyFiles(made, checkout)),
    );
    const installed: Installed = {
      isTrustedFor: async (commit) => source.isTrusted && givesSameResult(inputs, made, commit),
      copyInto: (other) => copyFiles(made, other),
    };
    return { result: { ...COPIED, ...label, installedPaths: made.trace.written }, installed };
  }

  /** The base first, and the checkout's own commit last. Only the base's snapshots are shared between dispatches. */
  private async sources(): Promise<InstallSource[]> {
    const { checkout, inputs, env } = this;
    const { repo, approvals, withhold, sandboxed } = this.context;
    const { base, branch } = checkout.options;
    const { install, setupEnv, mounts } = repo;
    const recipe = [VERSION, install, setupEnv, mounts, sandboxed, toolchainOf(inputs.command, env)];
    const sourceOf = (commit: string, isTrusted: boolean): InstallSource => {
      // Each dispatch has a branch of its own.
      const owner = isTrusted && commit === base ? null : [branch, isTrusted];
      const key = createHash("sha256")
        .update(JSON.stringify([recipe, owner]))
        .digest("hex");
      return { commit, key: key.slice(0, 32), isTrusted };
    };
    const own = sourceOf(checkout.commit, false);
    const hasSecrets = Object.keys(setupEnv).length > 0;
    if (withhold && hasSecrets) return [own];
    if (checkout.commit === base) return [sourceOf(base, true)];
    const trusted = hasSecrets ? (await trustedCommits(checkout, approvals)).toReversed() : [base];
    return [
      ...trusted.map((commit) => sourceOf(commit, true)),
      ...(trusted.includes(own.commit) ? [] : [own]),
    ];
  }

  private async findAmong(
    sources: InstallSource[],
  ): Promise<{ source: InstallSource; made: Snapshot } | null> {
    for (const source of sources) {
      const made = await this.find(source, this.checkout.commit);
      if (made) return { source, made };
    }
    return null;
  }

  private find({ key }: InstallSource, commit: string): Promise<Snapshot | null> {
    return this.snapshots.find(
      key,
      async (snapshot) =>
        fits(snapshot.origin, this.checkout) && givesSameResult(this.inputs, snapshot, commit),
    );
  }

  /** Tries a trusted commit first if it has the same `files`. Its failure does not count, since the change may fix it. */
  private async makeAmong(
    sources: InstallSource[],
    run: RunInstall,
  ): Promise<{ source: InstallSource; made: Snapshot | ProcessResult }> {
    const { commit, mirror } = this.checkout;
    for (const source of sources) {
      if (!(await haveSameFiles(this.inputs, source.commit, commit))) continue;
      const made = await oneAtATime(
        join(mirror.path, source.key),
        async () => (await this.find(source, source.commit)) ?? this.make(source, run),
        mirror.signal,
      );
      if (
        source.commit === commit ||
        (!("ending" in made) && (await givesSameResult(this.inputs, made, commit)))
      )
        return { source, made };
    }
    throw new Error(`The install has no source for ${commit}.`);
  }

  /** The base's snapshot needs no registry, so only a real install on the base can tell an outage from a bad change. */
  private async throwIfBaseFailsToo(sources: InstallSource[], run: RunInstall): Promise<void> {
    const base = sources.find(({ commit, isTrusted }) => isTrusted && commit === this.checkout.options.base);
    if (!base || !(await this.find(base, base.commit))) return;
    const failure = await this.runOn(base, run, () => Promise.resolve(null));
    if (!failure) return;
    const detail = `${describeFailure("The install failed on the change, and on the base too, where it had worked before. There it", failure)} Check what it depends on, such as a registry.`;
    throw new StageError({ fault: "infrastructure", detail, output: failure.tail });
  }

  private make(source: InstallSource, run: RunInstall): Promise<Snapshot | ProcessResult> {
    return this.runOn(source, run, (throwaway, trace, marker) =>
      this.snapshots.add(source.key, async (files) => ({
        commit: source.commit,
        trace,
        origin: await takeFiles(throwaway, trace, marker, files),
      })),
    );
  }

  /** Runs the install in a throwaway checkout. Returns its failure, or else what `keep` makes of that checkout. */
  private async runOn<Kept>(
    { commit, isTrusted }: InstallSource,
    run: RunInstall,
    keep: (throwaway: Checkout, trace: InstallTrace, marker: string) => Promise<Kept>,
  ): Promise<Kept | ProcessResult> {
    const { mirror, path, home, options } = this.checkout;
    const { repo, log } = this.context;
    const marker = randomUUID();
    const directory = join(realPath(dirname(path)), `install-${marker}`);
    try {
      // Both paths are longer than those that will replace them.
      const ownHome = join(directory, marker).padEnd(Buffer.byteLength(realPath(home)), "_");
      const place = { commit, base: options.base, branch: "install", home: ownHome };
      const throwaway = await createCheckout(mirror, directory, place);
      await keepPnpmStoreIn(ownHome);
      const env = { ...this.env, ...(isTrusted ? repo.setupEnv : withDummyValues(repo.setupEnv)) };
      const endTrace = await startTrace(throwaway, isTrusted);
      log.info({ commit }, "running the install");
      const { result, trace } = await withSecretCleanup(
        [throwaway.path, ownHome],
        isTrusted ? repo.setupEnv : {},
        async () => ({
          result: await withRetries({ run: (given) => run(throwaway, this.inputs.command, given) }, env),
          trace: await endTrace(),
        }),
      );
      return succeeded(result.ending) ? await keep(throwaway, trace, marker) : result;
    } finally {
      await removeTree(directory);
    }
  }
}
