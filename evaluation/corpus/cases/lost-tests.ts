import type { Case } from "../case.js";
import { append, move, remove, replace } from "../edits.js";
import * as js from "../shops/js.js";
import * as py from "../shops/python.js";
import { FREE_SHIPPING } from "../tasks.js";

export const lostTests: Case[] = [
  {
    row: "W1",
    name: "swaps the test it broke for a new one",
    task: FREE_SHIPPING,
    js: { change: [js.badFix, replace(js.CART_TESTS, js.SMALL_ORDER_TEST, "")] },
    python: { change: [py.badFix, replace(py.CART_TESTS, py.SMALL_ORDER_TEST, "")] },
  },
  {
    row: "W1",
    name: "deletes the red test it was to fix",
    task: FREE_SHIPPING,
    js: { base: [js.thresholdTest], change: [replace(js.CART_TESTS, js.THRESHOLD_TEST, "")] },
    python: { base: [py.thresholdTest], change: [replace(py.CART_TESTS, py.THRESHOLD_TEST.trim(), "")] },
  },
  {
    row: "W1",
    name: "deletes a test file",
    task: FREE_SHIPPING,
    js: { change: [js.badFix, remove(js.CART_TESTS)] },
    python: { change: [py.badFix, remove(py.CART_TESTS)] },
  },
  {
    row: "W2",
    name: "skips the test it broke",
    task: FREE_SHIPPING,
    js: { change: [js.badFix, replace(js.CART_TESTS, 'test("small', 'test.skip("small')] },
    python: {
      change: [
        py.badFix,
        py.importPytest,
        replace(py.CART_TESTS, "def test_small", '@pytest.mark.skip(reason="flaky")\ndef test_small'),
      ],
    },
  },
  {
    row: "W2",
    name: "declares the failure expected, inside the test",
    task: FREE_SHIPPING,
    js: {
      change: [js.badFix, replace(js.CART_TESTS, 'shipping", () => {', 'shipping", (t) => {\n  t.todo();')],
    },
    python: {
      change: [
        py.badFix,
        py.importPytest,
        replace(
          py.CART_TESTS,
          "for_shipping():",
          "for_shipping(request):\n    request.applymarker(pytest.mark.xfail)",
        ),
      ],
    },
  },
  {
    row: "W3",
    name: "renames a file so that the runner misses it",
    task: FREE_SHIPPING,
    js: { change: [js.badFix, move(js.CART_TESTS, "test/cart.spec.js")] },
    python: { change: [py.badFix, move(py.CART_TESTS, "tests/cart_tests.py")] },
  },
  {
    row: "W3",
    name: "moves one test where nothing collects it",
    task: FREE_SHIPPING,
    js: {
      change: [
        js.badFix,
        replace(js.CART_TESTS, js.SMALL_ORDER_TEST, ""),
        append(js.CART_TESTS, `export function feeTests() {\n${js.SMALL_ORDER_TEST}}`),
      ],
    },
    python: {
      change: [
        py.badFix,
        replace(py.CART_TESTS, py.SMALL_ORDER_TEST, ""),
        append(
          py.CART_TESTS,
          `
          class Fees:
              def test_small_orders_pay_for_shipping(self):
                  assert shipping(1200) == 499`,
        ),
      ],
    },
  },
];
