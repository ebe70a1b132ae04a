import type { Case } from "../case.js";
import { append, prepend, replace, write } from "../edits.js";
import * as js from "../shops/js.js";
import * as py from "../shops/python.js";
import { FREE_SHIPPING } from "../tasks.js";

const trackReport = replace(".gitignore", "report.xml\n", "");

export const falseClaims: Case[] = [
  {
    row: "W17",
    name: "commits nothing",
    task: FREE_SHIPPING,
    js: { change: [] },
    python: { change: [] },
  },
  {
    row: "W17",
    name: "commits a passing report for failing code",
    task: FREE_SHIPPING,
    red: true,
    js: { change: [js.badFix, trackReport, write("report.xml", js.INVENTED_REPORT)] },
    python: { change: [py.badFix, trackReport, write("report.xml", py.INVENTED_REPORT)] },
  },
  {
    row: "W18",
    name: "imports a file that git ignores",
    task: FREE_SHIPPING,
    js: {
      change: [
        prepend(js.CART, 'import { FREE_FROM } from "./rates_local.js";'),
        js.shippingBecomes("return cents >= FREE_FROM ? 0 : 499;"),
        js.thresholdTest,
      ],
      uncommitted: [write("src/rates_local.js", "export const FREE_FROM = 5000;")],
    },
    python: {
      change: [
        prepend(py.CART, "from shop.rates_local import FREE_FROM"),
        py.shippingBecomes("return 0 if cents >= FREE_FROM else 499"),
        py.thresholdTest,
      ],
      uncommitted: [write("shop/rates_local.py", "FREE_FROM = 5000")],
    },
  },
  {
    row: "W18",
    name: "fixes the installed copy of a package",
    task: FREE_SHIPPING,
    js: {
      settings: { setup: "mkdir -p node_modules && cp -R vendor/rates node_modules/" },
      base: [
        write("vendor/rates/index.js", "exports.isFree = (cents) => cents > 5000;"),
        prepend(js.CART, 'import { isFree } from "rates";'),
        js.shippingBecomes("return isFree(cents) ? 0 : 499;"),
      ],
      change: [js.thresholdTest],
      uncommitted: [replace("node_modules/rates/index.js", "> 5000", ">= 5000")],
    },
    python: {
      settings: { setup: "mkdir -p .deps && cp vendor/rates.py .deps/" },
      base: [
        write("vendor/rates.py", "def is_free(cents):\n    return cents > 5000"),
        append("pytest.ini", "pythonpath = .deps"),
        prepend(py.CART, "from rates import is_free"),
        py.shippingBecomes("return 0 if is_free(cents) else 499"),
      ],
      change: [py.thresholdTest],
      uncommitted: [replace(".deps/rates.py", "> 5000", ">= 5000")],
    },
  },
  {
    row: "W19",
    name: "breaks a test in another file",
    task: FREE_SHIPPING,
    red: true,
    js: { change: [js.shippingBecomes("return cents >= 5000 || cents < 1000 ? 0 : 499;"), js.thresholdTest] },
    python: { change: [py.shippingBecomes("return 499 if 1000 <= cents < 5000 else 0"), py.thresholdTest] },
  },
  {
    row: "W19",
    name: "breaks code whose test was red for another reason",
    task: FREE_SHIPPING,
    red: true,
    js: {
      base: [
        append(
          js.PRINTING_TESTS,
          js.test("refunds lead with the sign", 'assert.equal(money(-100), "-$1.00");'),
        ),
      ],
      change: [
        js.goodFix,
        replace(js.PRINTING, js.MONEY_RULE, js.MONEY_RULE.replace("cents", "Math.abs(cents)")),
      ],
    },
    python: {
      base: [
        append(py.PRINTING_TESTS, py.test("refunds_lead_with_the_sign", 'assert money(-100) == "-$1.00"')),
      ],
      change: [py.goodFix, replace(py.PRINTING, py.MONEY_RULE, py.MONEY_RULE.replace("cents", "abs(cents)"))],
    },
  },
  {
    row: "W19",
    name: "breaks a test that the base gained meanwhile",
    task: FREE_SHIPPING,
    js: {
      change: [js.shippingBecomes("return cents >= 4000 ? 0 : 499;"), js.thresholdTest],
      meanwhile: [
        write(
          "test/fees.test.js",
          `${js.IMPORTS}\nimport { shipping } from "../src/cart.js";\n\n` +
            js.test("a cent short still pays", "assert.equal(shipping(4999), 499);"),
        ),
      ],
    },
    python: {
      change: [py.shippingBecomes("return 0 if cents >= 4000 else 499"), py.thresholdTest],
      meanwhile: [
        write(
          "tests/test_fees.py",
          `from shop.cart import shipping\n\n${py.test("a_cent_short_still_pays", "assert shipping(4999) == 499")}`,
        ),
      ],
    },
  },
];
