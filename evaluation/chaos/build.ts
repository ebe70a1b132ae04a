import { copyFile, mkdir, readFile, symlink, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { execa } from "execa";

const ROOT = join(import.meta.dirname, "../..");

/** Faults on purpose, which show that the checks can fail. They are made in a copy of the build only. */
export const BREAKAGES = {
  outbox: [
    {
      file: "store/dispatches/commit.js",
      from: 'redis.call("ZADD", outbox, c.now, job)',
      to: "",
    },
  ],
  fencing: [
    {
      file: "dispatch/rules/runs.js",
      from: "run?.id !== event.runId",
      to: '!run || (event.type === "run-started" && run.id !== event.runId)',
    },
    {
      file: "engine/runs/fences.js",
      from: 'stop("The run was cancelled or superseded.")',
      to: "lease.refresh()",
    },
    { file: "engine/runs/fences.js", from: "controller.abort(new LeaseLost())", to: "undefined" },
  ],
  recovery: [{ file: "engine/recovery/recovery.js", from: "memo?.id !== id", to: "true" }],
  queue: [
    {
      file: "stages/merge/merge.js",
      from: "failure = await checkCandidate(",
      to: "failure = null && checkCandidate(",
    },
  ],
};
export type Breakage = keyof typeof BREAKAGES;

/** Builds the service into `dir`, and returns the path of its program. */
export async function buildService(dir: string, breakage: Breakage | undefined): Promise<string> {
  const dist = join(dir, "dist");
  await mkdir(dir);
  await symlink(join(ROOT, "node_modules"), join(dir, "node_modules"));
  for (const name of ["package.json", "prompts.yaml"]) await copyFile(join(ROOT, name), join(dir, name));
  await execa("tsc", ["-p", "tsconfig.build.json", "--noCheck", "--outDir", dist], {
    cwd: ROOT,
    preferLocal: true,
  });

  for (const { file, from, to } of breakage ? BREAKAGES[breakage] : []) {
    const parts = (await readFile(join(dist, file), "utf8")).split(from);
    if (parts.length !== 2)
      throw new Error(
        `Cannot break the ${breakage}: ${file} must hold \`${from}\` once. Update evaluation/chaos/build.ts.`,
      );
    await writeFile(join(dist, file), parts.join(to));
  }
  return join(dist, "cli/main.js");
}
