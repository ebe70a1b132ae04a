import { expect, test } from "vitest";
import { dispatchIn, edited, LATER } from "./builders.js";

test("an edit that arrives after a later one does not bring back the older text", () => {
  const older = { ...edited, at: LATER - 1000, issueText: { title: "Old", description: "Old" } };
  expect(dispatchIn("working", edited, older).trustedText).toEqual(edited.issueText);
});
