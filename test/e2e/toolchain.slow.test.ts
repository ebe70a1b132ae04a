import { expect, test } from "vitest";
import { GOOD_WORK, startWorld } from "./support/world.js";

const PINS = { ".nvmrc": "\ufeffv12.1\r\n", "web/.node-version": "lts/*\n", "web/.nvmrc": "18\n" };
/** The setup installs a Node of its own, and `env` puts it first. */
const REPO = {
  setup: `mkdir -p bin web/bin && printf '#!/bin/sh\\necho v18.2.0\\n' | tee bin/node > web/bin/node && chmod +x bin/node web/bin/node`,
  env: { PATH: "bin:/usr/bin:/bin" },
  checks: { unit: "grep hello greeting.txt", web: { run: "true", cwd: "web" } },
};
const UNMET = "`.nvmrc` pins node `v12.1`, but runs have 18.2.0.";
const UNKNOWN = "`web/.node-version` pins node `lts/*`. Runs have 18.2.0, and Countersign cannot tell";

test("doctor and each verdict name the pinned versions that runs do not have", async () => {
  const world = await startWorld({ files: { ...PINS, ".gitignore": "bin\n" }, repo: REPO });
  const { checks } = JSON.parse((await world.cli("doctor", "--json")).stdout);
  expect(checks.filter(({ subject }) => subject === "acme/api toolchain")).toMatchObject([
    { status: "warn", detail: UNMET },
    { status: "ok", detail: "`web/.nvmrc` pins node `18`, and runs have 18.2.0." },
    { status: "warn", detail: expect.stringContaining(UNKNOWN) },
  ]);

  const issue = await world.open();
  await issue.assign();
  (await world.worker()).does({ files: { "greeting.txt": "bye\n" } });
  await issue.says("Work report");
  expect(await issue.says("Audit failed")).toContain(UNMET);
  (await world.worker()).does(GOOD_WORK);
  await issue.says("Work report");
  (await world.auditor()).passes();
  const verdict = await issue.says("Audit passed");
  for (const text of [UNMET, UNKNOWN]) expect(verdict).toContain(text);
  expect(verdict).not.toContain("web/.nvmrc");
  await issue.reaches("done");
});

test("a base that fails on the wrong version is reported with its pin", async () => {
  const world = await startWorld({ files: PINS, repo: { ...REPO, checks: { unit: "false" } } });
  const issue = await world.open();
  await issue.assign();
  (await world.worker()).does(GOOD_WORK);
  await issue.says("Work report");
  expect(await issue.reaches("waiting")).toMatchObject({
    reason: "base_broken",
    detail: expect.stringContaining(UNMET),
  });
});
