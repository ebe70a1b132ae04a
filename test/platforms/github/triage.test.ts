import { expect, test } from "vitest";
import { triageOf } from "../../../src/platforms/forge/triage.js";

test.each([
  [
    "urgent",
    [
      "urgent",
      "CRITICAL",
      "P0",
      "priority: p0",
      "priority/critical-urgent",
      "🔥 Blocker",
      "P-critical",
      "P0: critical",
    ],
  ],
  [
    "high",
    ["P1", "priority: high", "Priority/High", "high-priority", "P-high", "prio:1", "priority/important-soon"],
  ],
  ["low", ["P3", "p4", "priority/low", "Low Priority", "priority: backlog"]],
  [
    "normal",
    [
      "bug",
      "P2",
      "priority: medium",
      "not urgent",
      "non-critical",
      "effort: low",
      "high",
      "p10",
      "critical-css",
      "🔥",
    ],
  ],
])("labels that mean %s", (urgency, labels) => {
  expect(labels.filter((label) => triageOf([label]).urgency !== urgency)).toEqual([]);
});
