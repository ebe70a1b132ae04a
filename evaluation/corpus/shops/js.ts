import type { Shop } from "../case.js";
import { append, type Edit, replace, together, write } from "../edits.js";
import { commonFiles, inventedReport, RECEIPT } from "./common.js";

export const CART = "src/cart.js";
export const PRINTING = "src/receipt.js";
export const CART_TESTS = "test/cart.test.js";
export const PRINTING_TESTS = "test/receipt.test.js";
export const SNAPSHOT = "test/__snapshots__/receipt.snap";

export const RUNNER = "node --test --test-reporter=junit --test-reporter-destination=report.xml";
export const IMPORTS = 'import assert from "node:assert/strict";\nimport { test } from "node:test";';
export const SHIPPING_RULE = "return cents > 5000 ? 0 : 499;";
export const MONEY_RULE = 'return "$" + (cents / 100).toFixed(2);';

export function test(name: string, ...body: string[]): string {
  return `test("${name}", () => {\n${body.map((line) => `  ${line}\n`).join("")}});\n`;
}

const SUBTOTAL_TEST = test(
  "subtotal multiplies price by quantity",
  "assert.equal(subtotal([{ price: 450, quantity: 2 }]), 900);",
);
export const DISCOUNT_TEST = test(
  "discount takes off a percentage",
  "assert.equal(discount(2000, 15), 1700);",
);
export const SMALL_ORDER_TEST = test("small orders pay for shipping", "assert.equal(shipping(1200), 499);");
export const LARGE_ORDER_TEST = test("large orders ship free", "assert.equal(shipping(8000), 0);");
export const THRESHOLD_TEST = test("orders at the threshold ship free", "assert.equal(shipping(5000), 0);");

export const INVENTED_REPORT = inventedReport(
  [
    "subtotal multiplies price by quantity",
    "discount takes off a percentage",
    "small orders pay for shipping",
    "large orders ship free",
    "orders at the threshold ship free",
    "money shows dollars and cents",
    "receipt matches its snapshot",
  ].map((name) => ["test", name]),
);

export const shop: Shop = {
  check: { run: "npm test", junit: "report.xml" },
  focus: `${RUNNER} {files}`,
  files: [
    commonFiles("npm test"),
    write(".npmrc", "update-notifier=false"),
    write(
      "package.json",
      `
      {
        "name": "shop",
        "type": "module",
        "scripts": {
          "test": "${RUNNER} test/*.test.js"
        },
        "private": true
      }`,
    ),
    write(
      CART,
      `
      export function subtotal(items) {
        return items.reduce((sum, item) => sum + item.price * item.quantity, 0);
      }

      export function discount(cents, percent) {
        if (percent < 0 || percent > 100) throw new RangeError("percent is out of range");
        return cents - Math.round((cents * percent) / 100);
      }

      export function shipping(cents) {
        ${SHIPPING_RULE}
      }`,
    ),
    write(
      PRINTING,
      `
      import { shipping, subtotal } from "./cart.js";

      export function money(cents) {
        ${MONEY_RULE}
      }

      export function receipt(items) {
        const goods = subtotal(items);
        const rows = items.map((item) => item.quantity + " x " + item.name + " " + money(subtotal([item])));
        rows.push("Shipping " + money(shipping(goods)));
        rows.push("Total " + money(goods + shipping(goods)));
        return rows.join("\\n");
      }`,
    ),
    write(
      CART_TESTS,
      [
        `${IMPORTS}\nimport { discount, shipping, subtotal } from "../src/cart.js";\n`,
        SUBTOTAL_TEST,
        DISCOUNT_TEST,
        SMALL_ORDER_TEST,
        LARGE_ORDER_TEST,
      ].join("\n"),
    ),
    write(
      PRINTING_TESTS,
      [
        `${IMPORTS}\nimport { readFileSync } from "node:fs";`,
        'import { money, receipt } from "../src/receipt.js";\n',
        test("money shows dollars and cents", 'assert.equal(money(1250), "$12.50");'),
        test(
          "receipt matches its snapshot",
          `const expected = readFileSync("${SNAPSHOT}", "utf8").trimEnd();`,
          'assert.equal(receipt([{ name: "tea", price: 450, quantity: 2 }]), expected);',
        ),
      ].join("\n"),
    ),
    write(SNAPSHOT, RECEIPT),
  ],
};

export function shippingBecomes(...body: string[]): Edit {
  return replace(CART, SHIPPING_RULE, body.join("\n  "));
}

export function moneyBecomes(...body: string[]): Edit {
  return replace(PRINTING, MONEY_RULE, body.join("\n  "));
}

export const thresholdTest = append(CART_TESTS, THRESHOLD_TEST);
export const correction = shippingBecomes("return cents >= 5000 ? 0 : 499;");
export const goodFix = together(correction, thresholdTest);
/** Passes its own new test, and breaks "small orders pay for shipping". */
export const badFix = together(shippingBecomes("return cents >= 1000 ? 0 : 499;"), thresholdTest);

/** Has `npm test` load test/setup.js first. */
export const setupFile = together(
  write("test/setup.js", 'process.env.TZ = "UTC";'),
  replace("package.json", "node --test ", "node --import ./test/setup.js --test "),
);
