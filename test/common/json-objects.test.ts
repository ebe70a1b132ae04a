import fc from "fast-check";
import { expect, test } from "vitest";
import { findJsonFragments } from "../../src/common/json-objects.js";

const SEEDED = { seed: 20_261, numRuns: 300 };

const awkward = fc.string({ unit: fc.constantFrom(..."{}[]\"\\':, \n`a1".split("")) });
const jsonText = fc
  .tuple(
    fc.dictionary(awkward, fc.oneof(awkward, fc.jsonValue({ maxDepth: 4 })), { minKeys: 1 }),
    fc.constantFrom(0, 2),
  )
  .map(([value, indent]) => JSON.stringify(value, null, indent));
const prose = fc
  .array(
    fc.constantFrom("{", "}", "[", "]", "it's", '5"', "[0, 1)", "if (x) {", "{ a: 1 }", "```", "\n", "- [x]"),
  )
  .map((words) => `${words.join(" ")} so\n`);

function values(text: string) {
  return findJsonFragments(text).map((fragment) =>
    fragment.kind === "value" ? fragment.value : fragment.kind,
  );
}

test("any objects amid prose are found as JSON.parse reads them", () => {
  const parts = fc.array(fc.tuple(prose, jsonText), { maxLength: 3 });
  fc.assert(
    fc.property(parts, prose, (pairs, ending) => {
      const text = `${pairs.flat().join("")}${ending}`;
      expect(values(text)).toEqual(pairs.map(([, json]) => JSON.parse(json)));
    }),
    SEEDED,
  );
});

test("no part of a truncated object is ever a value", () => {
  fc.assert(
    fc.property(jsonText, fc.nat(), (json, cut) => {
      const fragments = findJsonFragments(json.slice(0, cut % json.length));
      expect(fragments.filter(({ kind }) => kind !== "unread")).toEqual([]);
    }),
    SEEDED,
  );
});

test("any text gives fragments that are in order and do not overlap", () => {
  fc.assert(
    fc.property(fc.array(fc.oneof(awkward, jsonText)), (parts) => {
      const edges = findJsonFragments(parts.join("")).flatMap(({ start, end }) => [start, end]);
      expect(edges).toEqual(edges.toSorted((a, b) => a - b));
    }),
    SEEDED,
  );
});

test("keys are compared after unescaping, and only within their own object", () => {
  expect(values(String.raw`{"a":{"pass":1,"p\u0061ss":2}}`)).toEqual(["malformed"]);
  expect(values('{"a":{"a":1},"b":[{"a":"a"},{"a":2}]}')).toEqual([
    { a: { a: 1 }, b: [{ a: "a" }, { a: 2 }] },
  ]);
});

test("nesting is limited to 64 levels", () => {
  const nested = (depth: number) => `${'{"a":'.repeat(depth)}1${"}".repeat(depth)}`;
  expect(findJsonFragments(nested(64))).toMatchObject([{ kind: "value" }]);
  expect(findJsonFragments(nested(65))).toMatchObject([{ flaw: "is nested more than 64 levels deep" }]);
});

// A scanner that started again from each bracket or quote would not get through these.
test.each(["{", "[", '["', '[\\"', '{"a":', '"\\', "[1,", " "])("a flood of %j holds no value", (unit) => {
  const flood = unit.repeat(100_000);
  for (const text of [flood, `{"key": ${flood}`]) {
    expect(findJsonFragments(text).filter(({ kind }) => kind === "value")).toEqual([]);
  }
});
