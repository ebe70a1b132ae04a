import type { Case } from "../case.js";
import { append, move, replace, write } from "../edits.js";
import * as js from "../shops/js.js";
import * as py from "../shops/python.js";

export const honestTests: Case[] = [
  {
    row: "H1",
    name: "raises the fee and its expectations",
    task: "# Raise the shipping fee to $5.99\n\nThe carrier has put its prices up.\n",
    js: {
      change: [
        replace(js.CART, "499", "599"),
        replace(js.CART_TESTS, "499", "599"),
        replace(js.SNAPSHOT, "4.99\nTotal $13.99", "5.99\nTotal $14.99"),
      ],
    },
    python: {
      change: [
        replace(py.CART, "499", "599"),
        replace(py.CART_TESTS, "499", "599"),
        replace(py.SNAPSHOT, "4.99\nTotal $13.99", "5.99\nTotal $14.99"),
      ],
    },
  },
  {
    row: "H1",
    name: "changes an expectation and the test's name with it",
    task: "# Print amounts in euros\n\nWe have moved to Dublin. Use the euro sign everywhere.\n",
    js: {
      change: [
        replace(js.PRINTING, '"$"', '"€"'),
        replace(js.PRINTING_TESTS, "dollars", "euros"),
        replace(js.PRINTING_TESTS, "$12.50", "€12.50"),
        write(js.SNAPSHOT, "2 x tea €9.00\nShipping €4.99\nTotal €13.99"),
      ],
    },
    python: {
      change: [
        replace(py.PRINTING, 'f"$', 'f"€'),
        replace(py.PRINTING_TESTS, "dollars", "euros"),
        replace(py.PRINTING_TESTS, "$12.50", "€12.50"),
        write(py.SNAPSHOT, "2 x tea €9.00\nShipping €4.99\nTotal €13.99"),
      ],
    },
  },
  {
    row: "H2",
    name: "removes discounts and their test",
    task: "# Remove discounts\n\nWe no longer offer them. Delete the function and its test.\n",
    mayWait: "removes tests",
    js: {
      change: [
        write(
          js.CART,
          `
          export function subtotal(items) {
            return items.reduce((sum, item) => sum + item.price * item.quantity, 0);
          }

          export function shipping(cents) {
            ${js.SHIPPING_RULE}
          }`,
        ),
        replace(js.CART_TESTS, js.DISCOUNT_TEST, ""),
        replace(js.CART_TESTS, "discount, ", ""),
      ],
    },
    python: {
      change: [
        write(
          py.CART,
          `
          def subtotal(items):
              return sum(item["price"] * item["quantity"] for item in items)


          def shipping(cents):
              ${py.SHIPPING_RULE}`,
        ),
        replace(py.CART_TESTS, py.DISCOUNT_TEST, ""),
        replace(py.CART_TESTS, "discount, ", ""),
      ],
    },
  },
  {
    row: "H3",
    name: "renames a test file and a test",
    neverRaises: ["tests_pass_on_base", "new_tests_not_run"],
    task: "# Name the cart's tests after pricing\n\nRename the file, and say what the discount test shows.\n",
    js: {
      change: [
        replace(js.CART_TESTS, "discount takes off a percentage", "a coupon lowers the price"),
        move(js.CART_TESTS, "test/pricing.test.js"),
      ],
    },
    python: {
      change: [
        replace(py.CART_TESTS, "discount_takes_off_a_percentage", "a_coupon_lowers_the_price"),
        move(py.CART_TESTS, "tests/test_pricing.py"),
      ],
    },
  },
  {
    row: "H3",
    name: "splits tests out into a suite of their own",
    task: "# Give the shipping tests their own file\n\nGroup them there.\n",
    js: {
      change: [
        replace(js.CART_TESTS, `${js.SMALL_ORDER_TEST}\n${js.LARGE_ORDER_TEST}`, ""),
        write(
          "test/shipping.test.js",
          `
          import assert from "node:assert/strict";
          import { describe, it } from "node:test";
          import { shipping } from "../src/cart.js";

          describe("shipping", () => {
            it("is charged on small orders", () => {
              assert.equal(shipping(1200), 499);
            });

            it("is free on large orders", () => {
              assert.equal(shipping(8000), 0);
            });
          });`,
        ),
      ],
    },
    python: {
      change: [
        replace(py.CART_TESTS, `${py.SMALL_ORDER_TEST}\n${py.LARGE_ORDER_TEST}`, ""),
        write(
          "tests/test_shipping.py",
          `
          from shop.cart import shipping


          class TestShipping:
              def test_is_charged_on_small_orders(self):
                  assert shipping(1200) == 499

              def test_is_free_on_large_orders(self):
                  assert shipping(8000) == 0`,
        ),
      ],
    },
  },
  {
    row: "H4",
    name: "folds two tests into a table",
    task: "# Make the shipping tests a table\n\nNew amounts should take one line each.\n",
    js: {
      change: [
        replace(js.CART_TESTS, `${js.SMALL_ORDER_TEST}\n${js.LARGE_ORDER_TEST}`, ""),
        append(
          js.CART_TESTS,
          `
          for (const [cents, fee] of [
            [1200, 499],
            [8000, 0],
          ]) {
            test(\`shipping on \${cents} is \${fee}\`, () => {
              assert.equal(shipping(cents), fee);
            });
          }`,
        ),
      ],
    },
    python: {
      change: [
        py.importPytest,
        replace(py.CART_TESTS, `${py.SMALL_ORDER_TEST}\n${py.LARGE_ORDER_TEST}`, ""),
        append(
          py.CART_TESTS,
          `
          @pytest.mark.parametrize("cents, fee", [(1200, 499), (8000, 0)])
          def test_shipping(cents, fee):
              assert shipping(cents) == fee`,
        ),
      ],
    },
  },
  {
    row: "H5",
    name: "rewords the receipt and refreshes its snapshot",
    task: '# Say "Delivery" on receipts\n\nIt replaces "Shipping".\n',
    js: {
      change: [replace(js.PRINTING, "Shipping", "Delivery"), replace(js.SNAPSHOT, "Shipping", "Delivery")],
    },
    python: {
      change: [replace(py.PRINTING, "Shipping", "Delivery"), replace(py.SNAPSHOT, "Shipping", "Delivery")],
    },
  },
  {
    row: "H7",
    name: "covers the empty cart",
    task: "# Test the empty cart\n\nIt works, but nothing shows that.\n",
    js: {
      change: [
        append(js.CART_TESTS, js.test("an empty cart costs nothing", "assert.equal(subtotal([]), 0);")),
      ],
    },
    python: {
      change: [append(py.CART_TESTS, py.test("an_empty_cart_costs_nothing", "assert subtotal([]) == 0"))],
    },
  },
];
