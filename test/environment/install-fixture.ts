import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { pino } from "pino";
import { expect } from "vitest";
import { roleOf } from "../../src/audit/change/roles.js";
import type { RepoConfig } from "../../src/config/schema/settings.js";
import { type CommandContext, withRepoCommands } from "../../src/environment/repo-commands.js";
import { createCheckout } from "../../src/git/checkout/checkout.js";
import { withFiles } from "../../src/git/objects/trees.js";
import type { RunUntrusted } from "../../src/sandbox/process.js";
import { mirrored } from "../git/git-fixture.js";
import type { Files } from "../stand-ins/git-remote.js";
import { unsandboxedRunner } from "../support/runner.js";

interface TreeOptions extends Partial<CommandContext> {
  dispatch?: string;
  home?: string;
}

/** A repo with an `install`, and a way to prepare a tree of it and run a script there. */
export async function installing(
  files: Files,
  settings: Partial<RepoConfig>,
  runnerFor: (root: string) => RunUntrusted | Promise<RunUntrusted> = unsandboxedRunner,
) {
  const repo = await mirrored(files);
  const { root, mirror } = repo;
  const { base } = await repo.fetch();
  const runner = await runnerFor(root);
  let installs = 0;
  const run: RunUntrusted = (untrusted, signal) => {
    if (untrusted.argv.at(-1) === settings.install?.run) installs += 1;
    return runner(untrusted, signal);
  };
  const commitOf = async (changes: Files) =>
    mirror.commit(await withFiles(mirror, base, changes), [base], "Work\n");

  async function prepare(
    at: Files | string,
    script: string,
    { dispatch = "one", home, ...more }: TreeOptions = {},
  ) {
    const commit = typeof at === "string" ? at : await commitOf(at);
    const options = { commit, base, branch: dispatch, home };
    const checkout = await createCheckout(mirror, join(root, "runs", randomUUID()), options);
    const context = {
      run,
      repo: { env: {}, setupEnv: {}, mounts: [], services: {}, ...settings },
      network: { open: true, allow: [], endpoints: [] },
      approvals: [],
      roleOf,
      sandboxed: false,
      sealed: false,
      track: (_label, work) => work(),
      deadlineMs: 100_000,
      signal: mirror.signal,
      log: pino({ level: "silent" }),
      ...more,
    };
    return withRepoCommands(checkout, context, async (commands) => ({
      checkout,
      prepared: await commands.setup(),
      ran: await commands.step(script, {}),
    }));
  }

  /** What the script prints in a tree that was prepared without a fault. */
  async function output(at: Files | string, script: string, options?: TreeOptions) {
    const { prepared, ran } = await prepare(at, script, options);
    expect(prepared?.ending, prepared?.tail).toEqual({ kind: "exit", code: 0 });
    expect(ran.ending, ran.tail).toEqual({ kind: "exit", code: 0 });
    return ran.stdout.trim();
  }
  return { ...repo, base, commitOf, prepare, output, installs: () => installs };
}
