import { expect, test } from "vitest";
import { dispatchIn, edited, LATER, started, taskRead } from "./builders.js";

test("an edit that arrives after a later one does not bring back the older text", () => {
  const older = { ...edited, at: LATER - 1000, issueText: { title: "Old", description: "Old" } };
  expect(dispatchIn("working", edited, older).trustedText).toEqual(edited.issueText);
});

test("an edit that arrives while the issue is being read reaches the worker", () => {
  expect(dispatchIn("dispatched", edited, taskRead(), started).task).toMatchObject(edited.issueText);
});
