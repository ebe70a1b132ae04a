import { stripVTControlCharacters } from "node:util";
import { expect, test } from "vitest";
import { paintFor } from "../../src/cli/output/colour.js";
import { formatList } from "../../src/cli/output/format.js";
import { viewOf } from "../../src/operator/views.js";
import { dispatchIn } from "../dispatch/builders.js";

function listOn(isTTY: boolean, environment = {}) {
  const items = [viewOf(dispatchIn("done")), { ...viewOf(dispatchIn("working")), title: "\u001b[2JWiped" }];
  return formatList({ items, next: null }, paintFor({ stdout: { isTTY, write: () => true }, environment }));
}

test("states are coloured on a terminal alone, and the columns stay where they are", () => {
  const piped = listOn(false);
  expect(piped).not.toContain("\u001b");
  expect(listOn(true, { NO_COLOR: "1" })).toBe(piped);
  expect(listOn(true, { TERM: "dumb" })).toBe(piped);
  expect(listOn(true)).toContain("\u001b[32mdone\u001b[39m");
  expect(stripVTControlCharacters(listOn(true))).toBe(piped);
  expect(new Set(piped.split("\n").map((line) => line.search(/ATTEMPT|\d\/\d/))).size).toBe(1);
});
