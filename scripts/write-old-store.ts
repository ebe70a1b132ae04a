// Makes test/upgrade/first-release.json: unpacks the first release, and has it write a store.
import { cp, mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { execa } from "execa";

const RELEASE = "135ec4b";
const ROOT = join(import.meta.dirname, "..");
const UPGRADE = join(ROOT, "test/upgrade");

const release = await mkdtemp(join(tmpdir(), "cs-release-"));
try {
  await execa("git", ["archive", RELEASE], { cwd: ROOT, encoding: "buffer" }).pipe("tar", ["-xC", release]);
  await cp(join(UPGRADE, "snapshot.ts"), join(release, "test/upgrade/snapshot.ts"));
  await cp(join(UPGRADE, "stories.fixture.ts"), join(release, "test/upgrade/stories.test.ts"));
  const env = { SNAPSHOT: join(UPGRADE, "first-release.json") };
  const run = execa({ cwd: release, stdio: "inherit", env });
  await run`npm ci --ignore-scripts --no-audit`;
  await run`npx vitest run test/upgrade`;
} finally {
  await rm(release, { recursive: true, force: true });
}
