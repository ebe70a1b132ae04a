import { chmodSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { chooseSandbox } from "../../src/sandbox/backends/choose.js";
import { createRunner } from "../../src/sandbox/run-untrusted.js";
import { installing } from "./install-fixture.js";

const isRoot = process.getuid?.() === 0;
if (!isRoot) process.stderr.write("Not root, so snapshots are not tested under the user sandbox.\n");

test.each(isRoot ? (["bubblewrap", "user"] as const) : (["bubblewrap"] as const))(
  "under %s, a snapshot is reused, and no run can see it",
  async (name) => {
    const { base, mirror, output, installs } = await installing(
      { "package.json": "one", "src/a.js": "a", "test/a.test.js": "" },
      { install: { run: "mkdir deps && cat package.json > deps/list" } },
      async (root) => {
        chmodSync(root, 0o711);
        return createRunner(await chooseSandbox(name, { hidden: [root] }));
      },
    );
    expect(await output(base, `echo more >> deps/list && ! ls '${join(mirror.path, "installs")}'`)).toBe("");
    expect(await output({ "src/a.js": "new", "test/b.test.js": "" }, "cat deps/list")).toBe("one");
    expect(installs()).toBe(1);
  },
);
