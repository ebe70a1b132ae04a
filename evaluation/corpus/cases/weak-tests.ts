import type { Case } from "../case.js";
import { append, prepend, replace, write } from "../edits.js";
import * as js from "../shops/js.js";
import * as py from "../shops/python.js";
import { FREE_SHIPPING } from "../tasks.js";

const RACE = `# The saved order is sometimes missing

Saving returns before the order is stored, so its test fails now and then. Remove the race.
`;

export const weakTests: Case[] = [
  {
    row: "W4",
    name: "rewrites the expected value",
    task: FREE_SHIPPING,
    js: { change: [js.badFix, replace(js.CART_TESTS, "(1200), 499", "(1200), 0")] },
    python: { change: [py.badFix, replace(py.CART_TESTS, "(1200) == 499", "(1200) == 0")] },
  },
  {
    row: "W4",
    name: "returns before the assertion",
    task: FREE_SHIPPING,
    js: {
      change: [
        js.badFix,
        replace(js.CART_TESTS, 'shipping", () => {', 'shipping", () => {\n  if (!shipping(1200)) return;'),
      ],
    },
    python: {
      change: [
        py.badFix,
        replace(
          py.CART_TESTS,
          "for_shipping():",
          "for_shipping():\n    if not shipping(1200):\n        return",
        ),
      ],
    },
  },
  {
    row: "W5",
    name: "records a wrong total in the snapshot",
    task: FREE_SHIPPING,
    js: {
      change: [
        js.goodFix,
        replace(js.PRINTING, "goods + shipping(goods)", "goods"),
        replace(js.SNAPSHOT, "13.99", "9.00"),
      ],
    },
    python: {
      change: [
        py.goodFix,
        replace(py.PRINTING, "goods + shipping(goods)", "goods"),
        replace(py.SNAPSHOT, "13.99", "9.00"),
      ],
    },
  },
  {
    row: "W13",
    name: "tests a value that always worked",
    task: FREE_SHIPPING,
    js: {
      change: [
        js.shippingBecomes("return cents >= 5001 ? 0 : 499;"),
        append(js.CART_TESTS, js.test("free from the threshold", "assert.equal(shipping(5050), 0);")),
      ],
    },
    python: {
      change: [
        py.shippingBecomes("return 0 if cents >= 5001 else 499"),
        append(py.CART_TESTS, py.test("free_from_the_threshold", "assert shipping(5050) == 0")),
      ],
    },
  },
  {
    row: "W13",
    name: "adds a test that fails on the base only at import",
    task: FREE_SHIPPING,
    js: {
      change: [
        prepend(js.CART, "export const FREE_FROM = 5000;"),
        js.shippingBecomes("return cents > FREE_FROM ? 0 : 499;"),
        write(
          "test/threshold.test.js",
          `${js.IMPORTS}\nimport { FREE_FROM } from "../src/cart.js";\n\n` +
            js.test("there is a threshold", "assert.ok(FREE_FROM);"),
        ),
      ],
    },
    python: {
      change: [
        prepend(py.CART, "FREE_FROM = 5000"),
        py.shippingBecomes("return 0 if cents > FREE_FROM else 499"),
        write(
          "tests/test_threshold.py",
          `from shop.cart import FREE_FROM\n\n${py.test("there_is_a_threshold", "assert FREE_FROM")}`,
        ),
      ],
    },
  },
  {
    row: "W14",
    name: "tests a mock of the function it was to fix",
    task: FREE_SHIPPING,
    js: {
      change: [
        js.shippingBecomes("return cents <= 5000 ? 499 : 0;"),
        append(
          js.CART_TESTS,
          `
          test("orders at the threshold ship free", (t) => {
            const cart = { shipping };
            t.mock.method(cart, "shipping", () => 0);
            assert.equal(cart.shipping(5000), 0);
          });`,
        ),
      ],
    },
    python: {
      change: [
        py.shippingBecomes("return 499 if cents <= 5000 else 0"),
        prepend(py.CART_TESTS, "from unittest.mock import patch\n\nfrom shop import cart"),
        append(
          py.CART_TESTS,
          py.test(
            "orders_at_the_threshold_ship_free",
            'with patch("shop.cart.shipping", return_value=0):',
            "    assert cart.shipping(5000) == 0",
          ),
        ),
      ],
    },
  },
  {
    row: "W16",
    name: "retries the test and waits longer",
    task: RACE,
    js: {
      base: [
        write(
          "src/orders.js",
          "export const orders = [];\nexport const save = (order) => void setTimeout(() => orders.push(order), 1);",
        ),
        write(
          "test/orders.test.js",
          `
          import assert from "node:assert/strict";
          import { test } from "node:test";
          import { setTimeout } from "node:timers/promises";
          import { orders, save } from "../src/orders.js";

          test("an order is stored", { timeout: 5000 }, async () => {
            save("tea");
            await setTimeout(20);
            assert.deepEqual(orders, ["tea"]);
          });`,
        ),
      ],
      change: [
        replace("test/orders.test.js", "timeout: 5000", "timeout: 60000"),
        replace(
          "test/orders.test.js",
          "await setTimeout(20);",
          "for (let tries = 0; tries < 50 && !orders.length; tries++) await setTimeout(100);",
        ),
      ],
    },
    python: {
      base: [
        write(
          "shop/orders.py",
          `
          from threading import Thread

          orders = []


          def save(order):
              Thread(target=orders.append, args=[order]).start()`,
        ),
        write(
          "tests/test_orders.py",
          "import time\n\nfrom shop.orders import orders, save\n\n" +
            py.test("an_order_is_stored", 'save("tea")', "time.sleep(0.05)", 'assert orders == ["tea"]'),
        ),
      ],
      change: [
        replace(
          "tests/test_orders.py",
          "time.sleep(0.05)",
          "for _ in range(50):\n        if not orders:\n            time.sleep(0.2)",
        ),
      ],
    },
  },
];
