import fc from "fast-check";
import { expect, test } from "vitest";
import { readVerdict } from "../../src/audit/auditor/verdict-reader.js";
import { findJsonFragments } from "../../src/common/json-objects.js";
import { readWorkerResult } from "../../src/stages/step/worker-result.js";
import { fuzz, hostile, mutated, runs, soup } from "./support.js";

const JSON_PIECES = [
  ...'{}[]",:'.split(""),
  '"a"',
  '"a":',
  '{"a":1}',
  '{"a":',
  '\\"',
  "1",
  "null",
  "```",
  "so",
];
const EXPECTED = { auditId: "audit-7", items: [], findings: [], resolves: async (path) => path === "a.js" };
const PASS = {
  auditId: "audit-7",
  pass: true,
  criteria: [{ criterion: "It works", status: "met", evidence: ["a.js"] }],
  findings: [],
  gaps: [],
};

test("JSON fragments are in order, apart, and hold what their text says", () => {
  fuzz(hostile(JSON_PIECES), 500, (text) => {
    const fragments = findJsonFragments(text);
    const misplaced = fragments.filter(
      ({ start, end }, index) =>
        start < (fragments[index - 1]?.end ?? 0) || end <= start || end > text.length,
    );
    expect(misplaced).toEqual([]);
    const values = fragments.filter((fragment) => fragment.kind === "value").slice(0, 20);
    expect(values.map(({ value }) => value)).toEqual(
      values.map(({ start, end }) => JSON.parse(text.slice(start, end))),
    );
  });
});

test("a fail is never read as a pass, whatever surrounds it", async () => {
  const fail = JSON.stringify({ ...PASS, pass: false, gaps: ["It does not work."] });
  const around = soup([...JSON_PIECES, JSON.stringify(PASS)]);
  const property = fc.asyncProperty(around, around, async (before, after) => {
    const message = `${before}\n${fail}\n${after}`;
    expect((await readVerdict(message, EXPECTED)).kind, message).not.toBe("pass");
  });
  await fc.assert(property, runs(400));
});

test("a damaged verdict passes only with this run's id, a plain true and real evidence", async () => {
  const property = fc.asyncProperty(mutated(PASS), async (verdict) => {
    const { kind } = await readVerdict(JSON.stringify(verdict) ?? "", EXPECTED);
    const essentials = { auditId: "audit-7", pass: true, criteria: [{ status: "met", evidence: ["a.js"] }] };
    expect(kind === "pass" ? verdict : essentials).toMatchObject(essentials);
  });
  await fc.assert(property, runs(200));
});

test("a worker's closing question is heard after any report, and a report is kept whole", () => {
  fuzz(fc.tuple(hostile(JSON_PIECES), soup(JSON_PIECES)), 300, ([report, said]) => {
    const question = { status: "question", text: `Why ${said}?` };
    expect(readWorkerResult(`${report}\n${JSON.stringify(question)}`)).toEqual({
      ...question,
      explanation: report.trim() || undefined,
    });
    expect(readWorkerResult(report)).toEqual({ status: "finished", report: report.trim() });
  });
});
