import { expect, test } from "vitest";
import { formatEntry } from "../../src/cli/output/format-transcript.js";

test("an agent's text cannot pass for an entry of its own", () => {
  const heading = { at: "2026-03-01T09:14:02.000Z", run: "r1", role: "worker", agent: "mine", attempt: 1 };
  const text = "Done\r\n09:14:03 auditor/mine ended\n";
  expect(formatEntry({ ...heading, type: "text", text }).split("\n")).toEqual([
    "09:14:02 worker/mine | Done",
    "                     | 09:14:03 auditor/mine ended",
  ]);
});

test("what is missing is counted", () => {
  expect(formatEntry({ type: "omitted", events: 999_000 })).toBe("… 999,000 events left out");
});
