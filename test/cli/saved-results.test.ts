import { mkdtemp } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { savedResults } from "../../src/cli/replay/saved-results.js";
import { NOTHING_SPENT } from "../../src/dispatch/model/usage.js";
import { removeTree } from "../../src/sandbox/filesystem/scratch.js";
import { writeFiles } from "../stand-ins/git-remote.js";

const RESULT = {
  outcome: "failed",
  atBest: null,
  cause: null,
  reasons: [],
  durationMs: 1,
  spent: NOTHING_SPENT,
};

test.each(["package.json", "prompts.yaml", "dist/audit/rules.js"])(
  "a replay's results are not reused once %s changes",
  async (file) => {
    const root = await mkdtemp(join(tmpdir(), "cs-saved-"));
    onTestFinished(() => removeTree(root));
    await writeFiles(root, { "package.json": "old", "prompts.yaml": "old", "dist/audit/rules.js": "old" });
    const agents = { auditors: [], examiners: [] };
    const open = () =>
      savedResults(join(root, "state"), { repos: {} }, { name: "off" }, agents, join(root, "dist"));
    await (await open()).set("abc", RESULT);
    expect(await (await open()).get("abc")).toEqual(RESULT);
    await writeFiles(root, { [file]: "new" });
    expect(await (await open()).get("abc")).toBeNull();
  },
);
