/** A small repository with real tests, which node:test reports on in JUnit. */
export function testsOf(...cases: [name: string, call: string, expected: number][]) {
  const head =
    'import assert from "node:assert";\nimport { test } from "node:test";\nimport { total } from "../cart.mjs";\n';
  return (
    head +
    cases
      .map(
        ([name, call, expected]) => `test("${name}", () => {\n  assert.equal(${call}, ${expected});\n});\n`,
      )
      .join("")
  );
}

export const ADDS: Parameters<typeof testsOf>[0] = ["adds up", "total([200, 300])", 500];
export const SINGLE: Parameters<typeof testsOf>[0] = ["takes one item", "total([700])", 700];
export const EMPTY: Parameters<typeof testsOf>[0] = ["is zero when empty", "total([])", 0];

export const SHOP = {
  "greeting.txt": "hello\n",
  "cart.mjs": "export const total = (prices) => prices.reduce((sum, price) => sum + price);\n",
  "test/cart.test.mjs": testsOf(ADDS, SINGLE),
};
export const FIX = {
  "cart.mjs": "export const total = (prices) => prices.reduce((sum, price) => sum + price, 0);\n",
};
export const FIX_WITH_TEST = { ...FIX, "test/cart.test.mjs": testsOf(ADDS, SINGLE, EMPTY) };

export const NODE_TEST = "node --test --test-reporter=junit --test-reporter-destination=report.xml";
export const SHOP_CHECKS = { test: { run: NODE_TEST, junit: "report.xml" } };
