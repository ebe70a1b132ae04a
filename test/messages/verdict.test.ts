import { expect, test } from "vitest";
import type { AuditReport } from "../../src/dispatch/model/audit-report.js";
import { pingFor } from "../../src/escalation/ping-text.js";
import { verdictComment, verdictDetails } from "../../src/messages/comments/verdict.js";
import { Room } from "../../src/messages/layout.js";
import { closingReportOf } from "../../src/messages/sections/closing-report.js";
import { viewOf } from "../../src/operator/views.js";
import { withLinearFolds } from "../../src/platforms/linear/issues/folds.js";
import * as make from "../dispatch/builders.js";
import { CHECK, EXAM, place, PROVEN, withUnproven } from "../support/graded.js";

const WEB = "https://github.com/acme/api";
const [BASE, COMMIT] = ["b".repeat(40), "c".repeat(40)];
const room = new Room(65_000);
const passed = (changes: Partial<AuditReport>, ...more: make.Move[]) =>
  make.dispatchIn("auditing", make.audited(true, changes), ...more);
const verdict = (changes: Partial<AuditReport>) =>
  verdictDetails({ ...passed({}).audit!, ...changes }, WEB, room);
const unfolded = (text: string) => text.replace(/<details>[^]*?<\/details>/g, "");

test("a proven pass leads with its grade and size, says which exam tests do not apply, and folds the rest", () => {
  const probes = [{ path: "probe.test.js", base: "fails" as const, change: "passes" as const }];
  const text = verdict({ ...PROVEN, probes, exam: { ...EXAM, notApplied: 2 } });
  expect(text).toMatch(/^✅ \*\*Proven\.\*\* The change is \+120 −20 in 4 files\./);
  expect(unfolded(text)).toMatch(/2 exam tests could not load/);
  expect(unfolded(text)).not.toMatch(/Checks|Criterion|probe|judged/i);
  expect(text).toMatch(
    /Criterion[^]*Checks[^]*exam was written by[^]*fails on the base, passes on the change/,
  );
  expect(text.match(/is undone|without seeing it/g)).toEqual(["is undone", "without seeing it"]);
});

test("a verdict gives each caveat once, and folds the results that it does not lead with", () => {
  const caveats = Array.from({ length: 8 }, (_, index) => `Caveat ${index}.`);
  const text = verdict({ ...PROVEN, caveats });
  expect(text.match(/Caveat \d\./g)).toEqual(caveats);
  expect(text).toMatch(/<details>[^]*Knock-outs[^]*Exam[^]*Limits of this audit/);
  expect(verdict({ ...PROVEN, caveats, passed: false }).match(/Caveat \d\./g)).toEqual(caveats);
});

test("a judged pass links to merged ranges, removals and deleted files", () => {
  const changes = {
    ...withUnproven(
      place("src/a (1).js", 3, 5),
      place("src/a (1).js", 6, 7),
      place("src/a (1).js", 8, 8, { why: "untried" }),
      place("b.js", 4, 4, { removal: true }),
      place("old.js", 1, 1, { removal: true }),
    ),
    deleted: ["old.js"],
  };
  expect(verdict(changes).split("\n").slice(0, 6)).toEqual([
    "👀 **Judged: read 6 of 140 changed lines and 2 removals.** The change is +120 −20 in 4 files.",
    "",
    `- [\`src/a (1).js:3-7\`](${WEB}/blob/${COMMIT}/src/a%20%281%29.js#L3-L7): no test fails when this is undone`,
    expect.stringMatching(/compare\/b{40}\.\.\.c{40}#diff-[0-9a-f]{64}R4\): removed code/),
    `- [\`old.js\`](${WEB}/blob/${BASE}/old.js): deleted file, no test fails when this is undone`,
    expect.stringMatching(/#L8\): not tried$/),
  ]);
  const done = passed(changes, make.started, make.delivered);
  expect(viewOf(done).unproven[0]).toEqual({ path: "src/a (1).js", from: 3, to: 7 });
  expect(pingFor(done, "id", 0).summary).toContain("Judged: read 6 of 140 changed lines");
});

test("a long list of places is cut, and says how many more there are", () => {
  const text = verdict(
    withUnproven(...Array.from({ length: 500 }, (_, index) => place("a.js", index * 2 + 1))),
  );
  expect(unfolded(text).match(/a\.js:/g)).toHaveLength(10);
  expect(text).toMatch(/490 more places to read[^]*…and 390 more/);
});

test("a judged pass with no lines to read says what is missing, and one without knock-outs vouches for no line", () => {
  expect(verdict({ ...PROVEN, exam: undefined })).toMatch(
    /^👀 \*\*Judged, though a test notices every part\.\*\*.*\s+\*\*What is missing\W+There was no exam/,
  );
  expect(verdict({})).toContain("Judged: read the whole change.");
});

test("gaps and whatever needs a person stay out of the folds, and no fold is inside another", () => {
  const text = verdict({
    ...PROVEN,
    passed: false,
    gaps: ["Tax is missing."],
    checks: [{ ...CHECK, status: "failed", output: "not ok" }],
    findings: [make.finding(), make.finding({ id: "F2", needsPerson: false, approval: null })],
  });
  expect(unfolded(text)).toMatch(/^Commit .*\s+\*\*Gaps\W+Tax is missing[^]*F1/);
  expect(unfolded(text)).not.toContain("F2");
  expect(text).not.toMatch(/Proven|Judged/);
  expect(text.match(/<\/?details>/g)).toEqual(["<details>", "</details>", "<details>", "</details>"]);
});

test("a finding that the auditor upheld shows once outside the folds, as a gap", () => {
  const findings = [make.finding({ summary: "A test is gone.", justified: false })];
  const text = verdict({ passed: false, gaps: ["A test is gone."], findings });
  expect(unfolded(text).match(/A test is gone/g)).toHaveLength(1);
  expect(text).toMatch(/Findings that are gaps\W+F1/);
});

test.each([
  [1, 1, "A test fails when the change's one part is undone."],
  [4, 4, "A test fails when any one of the change's 4 parts is undone."],
  [1, 0, "No part of the change made a test fail when undone."],
  [3, 1, "Of the change's 3 parts, 1 makes a test fail when undone."],
])("with %i parts and %i noticed, the verdict says: %s", (parts, noticed, sentence) => {
  expect(verdict({ ...PROVEN, knockOuts: { ...PROVEN.knockOuts!, parts, noticed } })).toContain(sentence);
});

test.each([
  [4, 3, "The base fails 3 of them."],
  [1, 1, "The base fails it."],
  [1, 0, "The base does not fail it."],
])(
  "with %i exam tests passed and %i failing on the base, the verdict says: %s",
  (count, failOnBase, sentence) => {
    expect(verdict({ ...PROVEN, exam: { ...EXAM, passed: count, failOnBase } })).toContain(sentence);
  },
);

test("parts that were never tried are not said to have gone unnoticed", () => {
  const unproven = [{ path: "total.ts", from: 1, to: 2, why: "untried" as const, removal: false }];
  const text = verdict({ ...PROVEN, knockOuts: { parts: 1, noticed: 0, unproven } });
  expect(text).toContain("No part of the change was tried.");
  expect(text).not.toContain("when undone");
});

test("an exam test that the auditor overruled stays out of the folds, with the reason", () => {
  const finding = { kind: "exam_failed", needsPerson: false, approval: null, note: "It guesses." } as const;
  const text = verdict({
    ...PROVEN,
    exam: { ...EXAM, passed: 0, failOnBase: 0, overruled: 1 },
    findings: [make.finding({ ...finding, justified: true })],
  });
  expect(unfolded(text)).toMatch(/F1[^]*Justified: It guesses/);
  expect(text).toContain("passes no test of an exam that was written without seeing it. The change fails 1");
});

test("work with an unverified criterion is not called complete", () => {
  const criteria = [{ criterion: "It is fast", status: "unverifiable" as const, evidence: [] }];
  const text = unfolded(verdictComment(passed({ ...PROVEN, criteria }), room));
  expect(text).toMatch(/For a person to check\W+It is fast[^]*a person's check of 1 unverified criterion/);
  expect(text).not.toContain("complete");
  expect(closingReportOf(passed({ criteria }, make.started, make.delivered))?.result).toBe("partial");
  expect(verdictComment(passed(PROVEN), room)).toContain("The work is complete.");
});

test("Linear gets its own folds, and output that looks like one stays as it is", () => {
  const output = "````\n```\n</details>\n````";
  expect(withLinearFolds(`<details><summary>Output</summary>\n\n${output}\n\n</details>`)).toBe(
    `+++ Output\n\n${output}\n\n+++`,
  );
});
