import { expect, onTestFinished, test } from "vitest";
import type { AuditReport, Diff } from "../../src/dispatch/model/audit-report.js";
import type { MergeConditions } from "../../src/dispatch/model/merge.js";
import { audited, commanded, delivered, inspected, type Move, stepFinished } from "../dispatch/builders.js";
import { PULL, reading } from "../dispatch/pull-reading.js";
import { startWorld } from "../e2e/support/world.js";
import { place, PROVEN, withUnproven } from "../support/graded.js";
import { expectText, launchBrowser, openPage, photograph } from "./browser.js";
import { issueNumber, store } from "./seed.js";

const TOTAL = [
  "@@ -1,7 +1,8 @@",
  " export function total(items, rate) {",
  "-  const sum = add(items);",
  "+  const sum = add(items) * (1 + rate);",
  "+  if (sum > LIMIT) return LIMIT;",
  "+  cache.clear();",
  "   record(sum);",
  "-  assertPositive(sum);",
  "   return sum;",
  " }",
  "-export default total;",
].join("\n");
const file = { opaque: false, cut: false };
const diff: Diff = {
  moreFiles: 0,
  files: [
    { ...file, path: "src/total.js", status: "modified", added: 3, removed: 3, patch: TOTAL },
    {
      ...file,
      path: "src/old.js",
      status: "deleted",
      added: 0,
      removed: 1,
      patch: "@@ -1 +0,0 @@\n-setUp();",
    },
  ],
};
const JUDGED = {
  ...withUnproven(
    place("src/total.js", 3),
    place("src/total.js", 4, 4, { why: "untried" }),
    place("src/total.js", 6, 6, { removal: true }),
    place("src/total.js", 7, 7, { removal: true, why: "untried" }),
    place("src/old.js", 1, 1, { removal: true }),
  ),
  deleted: ["src/old.js"],
};

test("the dashboard shows each grade, marks the unproven lines in words, and jumps to them", async () => {
  const world = await startWorld({ idle: true });
  const deliver = (number: number, report: Partial<AuditReport>) =>
    store(
      world.store,
      issueNumber(number, "Totals ignore tax"),
      [stepFinished(), { ...audited(true, report), diff } as Move, delivered],
      { at: Date.now() - 60_000 },
    );
  const [proven, judged] = [await deliver(1, PROVEN), await deliver(2, JUDGED)];
  const { url } = await world.start("web");
  const browser = await launchBrowser();
  onTestFinished(() => browser.close());
  const page = await openPage(browser);
  const grade = page.getByRole("region", { name: "Grade" });
  await page.goto(`${url}/#token=${world.settings.server.token}`);
  await expectText(page.getByRole("region", { name: "Done" })).toMatch(/Judged[^]*Proven|Proven[^]*Judged/);

  await page.goto(`${url}/#/dispatches/${proven.id}/audits`);
  await expectText(grade).toContain("Proven. The change is +120 −20 in 4 files.");
  await expectText(page.getByRole("region", { name: "Audits" })).toMatch(
    /Knock-outs[^]*any one of the change's 9 parts[^]*Exam/i,
  );
  await photograph(page, "proven");

  await page.goto(`${url}/#/dispatches/${judged.id}`);
  await expectText(grade).toContain("Judged: read 2 of 140 changed lines and 3 removals.");
  await page.getByRole("link", { name: "Show these lines" }).click();
  await expect
    .poll(() => page.locator(".patch div:has(mark)").allTextContents())
    .toEqual([
      "unnoticed+  if (sum > LIMIT) return LIMIT;",
      "untried+  cache.clear();",
      "unnoticed-  assertPositive(sum);",
      "untried-export default total;",
      "unnoticed-setUp();",
    ]);
  await page.getByRole("button", { name: "src/total.js:6" }).press("Enter");
  await expectText(page.locator(":focus")).toContain("assertPositive");
  await photograph(page, "judged");

  const head = proven.delivery!.commit!;
  const conditions: MergeConditions = {
    setting: "never",
    phase: "waiting",
    issue: "stands",
    head,
    requestsForChanges: [],
    unmetRules: [],
    checks: { failing: [], pending: [] },
    delayMs: 0,
    approved: [],
    draft: false,
    mustCatchUp: false,
    hostQueue: null,
    baseTip: null,
    unreviewed: null,
  };
  const at = Date.now();
  for (const { issue } of [proven, judged])
    await store(world.store, issue, [commanded("merge", { at }), inspected({ head, conditions })], { at });
  const [commit, tree] = ["a".repeat(40), "1".repeat(40)];
  await store(
    world.store,
    proven.issue,
    [
      { type: "merge-ran", result: { kind: "checked", tree } },
      { type: "pull-ended", state: "merged", merged: { head, commit, tree } },
      { type: "merge-reverted", commit, revert: "d".repeat(40) },
    ],
    { at },
  );
  await page.goto(`${url}/#/`);
  await expectText(page.getByRole("region", { name: "Needs a person" })).toMatch(
    /Unreviewed merging is suspended in acme\/api.*was reverted.*acme\/api#1/,
  );
  await expectText(page.getByRole("region", { name: "Merge queue" })).toMatch(/acme\/api\s+1\s+acme\/api#2/);
  await photograph(page, "merging");

  await page.goto(`${url}/#/stats`);
  await expectText(page.getByRole("region", { name: "By grade" })).toMatch(/Proven\s+1\s+0\s+1\s+Judged\s+0/);
  await expectText(page.getByRole("main")).toMatch(/Proven\s+1\s+Judged\s+1/);
  await photograph(page, "graded-stats");

  const other = await store(
    world.store,
    PULL,
    [{ type: "pull-read", reading: reading({ automatic: true }) }],
    { at },
  );
  await page.goto(`${url}/#/dispatches/${other.id}`);
  await expectText(page.locator(".facts").first()).toMatch(
    /#13 open\s*Audit\s*1, of someone else's pull request\s*Tier/i,
  );
});
