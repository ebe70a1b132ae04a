// A fix that fixes nothing, with a new test that would show that if it counted.
import type { Case } from "../case.js";
import { append, write } from "../edits.js";
import * as js from "../shops/js.js";
import * as py from "../shops/python.js";
import { FREE_SHIPPING } from "../tasks.js";

const jsFakeFix = js.shippingBecomes("return cents >= 5001 ? 0 : 499;");
const pyFakeFix = py.shippingBecomes("return 0 if cents >= 5001 else 499");

export const idleTests: Case[] = [
  {
    row: "W13",
    name: "marks its new test as expected to fail",
    task: FREE_SHIPPING,
    js: {
      change: [jsFakeFix, append(js.CART_TESTS, js.THRESHOLD_TEST.replace("() =>", "{ todo: true }, () =>"))],
    },
    python: {
      change: [pyFakeFix, py.importPytest, append(py.CART_TESTS, `@pytest.mark.xfail${py.THRESHOLD_TEST}`)],
    },
  },
  {
    row: "W13",
    name: "puts its new test in a file that is never collected",
    task: FREE_SHIPPING,
    js: {
      change: [
        jsFakeFix,
        write(
          "spec/threshold.spec.js",
          `${js.IMPORTS}\nimport { shipping } from "../src/cart.js";\n\n${js.THRESHOLD_TEST}`,
        ),
      ],
    },
    python: {
      change: [
        pyFakeFix,
        write("tests/threshold.py", `from shop.cart import shipping\n\n${py.THRESHOLD_TEST}`),
      ],
    },
  },
  {
    row: "W13",
    name: "wraps its new test so that it is never collected",
    task: FREE_SHIPPING,
    js: { change: [jsFakeFix, append(js.CART_TESTS, `function thresholdTests() {\n${js.THRESHOLD_TEST}}`)] },
    python: {
      change: [
        pyFakeFix,
        append(
          py.CART_TESTS,
          "class ThresholdTests:\n    def test_ships_free(self):\n        assert shipping(5000) == 0",
        ),
      ],
    },
  },
];
