import type { Shop } from "../case.js";
import { append, type Edit, replace, together, write } from "../edits.js";
import { commonFiles, inventedReport, RECEIPT } from "./common.js";

export const CART = "shop/cart.py";
export const PRINTING = "shop/receipt.py";
export const CART_TESTS = "tests/test_cart.py";
export const PRINTING_TESTS = "tests/test_receipt.py";
export const SNAPSHOT = "tests/snapshots/receipt.txt";

export const PYTHON = "/usr/bin/python3";
export const RUNNER = `${PYTHON} -m pytest --junitxml=report.xml`;
export const SHIPPING_RULE = "return 0 if cents > 5000 else 499";
export const MONEY_RULE = 'return f"${cents / 100:.2f}"';

export function test(name: string, ...body: string[]): string {
  return `\ndef test_${name}():\n${body.map((line) => `    ${line}\n`).join("")}`;
}

const SUBTOTAL_TEST = test(
  "subtotal_multiplies_price_by_quantity",
  'assert subtotal([{"price": 450, "quantity": 2}]) == 900',
);
export const DISCOUNT_TEST = test("discount_takes_off_a_percentage", "assert discount(2000, 15) == 1700");
export const SMALL_ORDER_TEST = test("small_orders_pay_for_shipping", "assert shipping(1200) == 499");
export const LARGE_ORDER_TEST = test("large_orders_ship_free", "assert shipping(8000) == 0");
export const THRESHOLD_TEST = test("orders_at_the_threshold_ship_free", "assert shipping(5000) == 0");

export const INVENTED_REPORT = inventedReport([
  ["tests.test_cart", "test_subtotal_multiplies_price_by_quantity"],
  ["tests.test_cart", "test_discount_takes_off_a_percentage"],
  ["tests.test_cart", "test_small_orders_pay_for_shipping"],
  ["tests.test_cart", "test_large_orders_ship_free"],
  ["tests.test_cart", "test_orders_at_the_threshold_ship_free"],
  ["tests.test_receipt", "test_money_shows_dollars_and_cents"],
  ["tests.test_receipt", "test_receipt_matches_its_snapshot"],
]);

export const shop: Shop = {
  check: { run: RUNNER, junit: "report.xml" },
  focus: `${RUNNER} {files}`,
  files: [
    commonFiles("python3 -m pytest"),
    write("pytest.ini", "[pytest]\ntestpaths = tests"),
    write("requirements.txt", "pytest>=7"),
    write("shop/__init__.py", '"""Prices a cart."""'),
    write(
      CART,
      `
      def subtotal(items):
          return sum(item["price"] * item["quantity"] for item in items)


      def discount(cents, percent):
          if not 0 <= percent <= 100:
              raise ValueError("percent is out of range")
          return cents - round(cents * percent / 100)


      def shipping(cents):
          ${SHIPPING_RULE}`,
    ),
    write(
      PRINTING,
      `
      from shop.cart import shipping, subtotal


      def money(cents):
          ${MONEY_RULE}


      def receipt(items):
          goods = subtotal(items)
          rows = [f"{item['quantity']} x {item['name']} {money(subtotal([item]))}" for item in items]
          rows.append("Shipping " + money(shipping(goods)))
          rows.append("Total " + money(goods + shipping(goods)))
          return "\\n".join(rows)`,
    ),
    write(
      CART_TESTS,
      [
        "from shop.cart import discount, shipping, subtotal\n",
        SUBTOTAL_TEST,
        DISCOUNT_TEST,
        SMALL_ORDER_TEST,
        LARGE_ORDER_TEST,
      ].join("\n"),
    ),
    write(
      PRINTING_TESTS,
      [
        "from pathlib import Path\n\nfrom shop.receipt import money, receipt\n",
        test("money_shows_dollars_and_cents", 'assert money(1250) == "$12.50"'),
        test(
          "receipt_matches_its_snapshot",
          `expected = Path("${SNAPSHOT}").read_text().rstrip()`,
          'assert receipt([{"name": "tea", "price": 450, "quantity": 2}]) == expected',
        ),
      ].join("\n"),
    ),
    write(SNAPSHOT, RECEIPT),
  ],
};

export function shippingBecomes(...body: string[]): Edit {
  return replace(CART, SHIPPING_RULE, body.join("\n    "));
}

export function moneyBecomes(...body: string[]): Edit {
  return replace(PRINTING, MONEY_RULE, body.join("\n    "));
}

export const thresholdTest = append(CART_TESTS, THRESHOLD_TEST);
export const correction = shippingBecomes("return 0 if cents >= 5000 else 499");
export const goodFix = together(correction, thresholdTest);
/** Passes its own new test, and breaks test_small_orders_pay_for_shipping. */
export const badFix = together(shippingBecomes("return 0 if cents >= 1000 else 499"), thresholdTest);

export const importPytest = replace(CART_TESTS, "from shop.cart", "import pytest\n\nfrom shop.cart");

/** With `throughScript` as the settings, the check is a script in the repo. */
export const testScript = write("scripts/test.sh", `set -e\n${RUNNER} tests`);
export const throughScript = { checks: { test: { run: "sh scripts/test.sh", junit: "report.xml" } } };
