import { Readable } from "node:stream";
import { expect, test } from "vitest";
import { cleanLine, createLineFilter, linesOf, MAX_LINE_LENGTH } from "../../../src/cli/run/lines.js";

test("lines are joined across chunks, and a long one is cut", async () => {
  const euro = Buffer.from("€");
  const chunks = [euro.subarray(0, 1), euro.subarray(1), "\n", ...Array(50).fill("x".repeat(900)), "\nlast"];
  const lines: string[] = [];
  for await (const line of linesOf(Readable.from(chunks))) lines.push(line);
  expect(lines).toEqual(["€", "x".repeat(MAX_LINE_LENGTH), "last"]);
  expect(cleanLine("\x1b[31mfailed\x1b[0m\0\r")).toBe("failed");
});

test.each([
  ["2026-01-02T10:00:00Z order 7", "2026-11-30T09:59:01Z order 1234", "duplicate"],
  ["Mon Jan  5 10:00 boom", "Tue Feb 17 11:00 boom", "duplicate"],
  ["job 3f2b8c1e-0a4d-4e5f-9abc-def012345678", "job aaaaaaaa-bbbb-4ccc-8ddd-eeeeeeeeeeee", "duplicate"],
  ["order 7 failed", "refund 7 failed", "new"],
])("after %s, %s is %s", (first, second, verdict) => {
  const gate = createLineFilter(10);
  expect([gate(first, 0), gate(second, 0)]).toEqual(["new", verdict]);
});

test("a line over the rate counts when it comes again an hour later", () => {
  const gate = createLineFilter(1);
  expect([gate("a", 0), gate("b", 3_599_999), gate("b", 3_600_000)]).toEqual(["new", "over", "new"]);
});
