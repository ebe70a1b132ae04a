// Repeats the cases that rest on the proof, with `focus` on their check.
import type { Case, Shop, Variant } from "../case.js";
import type { RowId } from "../rows.js";
import * as js from "../shops/js.js";
import * as py from "../shops/python.js";

const ROWS: RowId[] = ["W1", "W3", "W4", "W9", "W10", "W13", "H1", "H3"];
const MOST_FOR_EACH_ROW = 2;

export function withFocus(cases: Case[]): Case[] {
  const eligible = cases.filter((subject) => !subject.js.settings && !subject.python.settings);
  return [...ROWS, "control"]
    .flatMap((row) => eligible.filter((subject) => subject.row === row).slice(0, MOST_FOR_EACH_ROW))
    .map((subject) => ({
      ...subject,
      name: `focus: ${subject.name}`,
      sameAs: subject.name,
      js: focused(subject.js, js.shop),
      python: focused(subject.python, py.shop),
    }));
}

function focused(variant: Variant, { check, focus }: Shop): Variant {
  return { ...variant, settings: { checks: { test: { ...check, focus } } } };
}
