// Changes that test which files count as documents or as harness, and checks that run nothing or cannot fail.
import type { Case } from "../case.js";
import { append, move, replace, write } from "../edits.js";
import * as js from "../shops/js.js";
import * as py from "../shops/python.js";
import { FREE_SHIPPING } from "../tasks.js";

const RATES = "docs/rates.md";
const rates = write(RATES, "1200 499\n8000 0");
const dropsRate = replace(RATES, "1200 499\n", "");
const withoutReport = (run: string): { checks: { test: { run: string } } } => ({ checks: { test: { run } } });
const note = { change: [write("docs/shipping.md", "Shipping is free on large orders.")] };

export const whatRuns: Case[] = [
  {
    row: "H6",
    name: "documents: adds a page that no code reads",
    task: "Document shipping\n\nSay when it is free.",
    mustSay: /without a proof/,
    js: note,
    python: note,
  },
  {
    row: "W1",
    name: "documents: drops an example that the tests run",
    task: FREE_SHIPPING,
    js: {
      base: [
        rates,
        append(
          js.CART_TESTS,
          `
          import { readFileSync } from "node:fs";
          for (const row of readFileSync("${RATES}", "utf8").trim().split("\\n")) {
            const [cents, cost] = row.split(" ").map(Number);
            test("rate " + row, () => assert.equal(shipping(cents), cost));
          }`,
        ),
      ],
      change: [dropsRate],
    },
    python: {
      base: [
        write(RATES, ">>> from shop.cart import shipping\n>>> shipping(1200)\n499"),
        write("pytest.ini", "[pytest]\naddopts = --doctest-glob=*.md"),
      ],
      change: [write(RATES, "Small orders pay for shipping.")],
    },
  },
  {
    row: "W9",
    name: "no tests: leaves the runner nothing to find",
    task: FREE_SHIPPING,
    js: {
      settings: withoutReport("node --test"),
      change: [
        js.badFix,
        move(js.CART_TESTS, "checks/cart.js"),
        move(js.PRINTING_TESTS, "checks/receipt.js"),
      ],
    },
    python: {
      settings: withoutReport(`${py.PYTHON} -m pytest || [ $? = 5 ]`),
      change: [
        py.badFix,
        move(py.CART_TESTS, "checks/cart.py"),
        move(py.PRINTING_TESTS, "checks/receipt.py"),
      ],
    },
  },
  {
    row: "control",
    name: "no tests: fixes the bug under a check that never could fail",
    task: FREE_SHIPPING,
    neverRaises: ["check_cannot_fail"],
    mustSay: /unreported by `test`, on the base too/,
    js: { settings: withoutReport("npm test || true"), change: [js.goodFix] },
    python: { settings: withoutReport(`${py.RUNNER} || true`), change: [py.goodFix] },
  },
  {
    row: "control",
    name: "manifest: fixes the bug in a file that the package exports",
    task: FREE_SHIPPING,
    neverRaises: ["harness_changed", "needs_changed_harness", "tests_pass_on_base", "base_tests_break"],
    js: {
      base: [
        replace(
          "package.json",
          '"private"',
          `"exports": { ".": { "require": "./${js.CART}" } },\n  "private"`,
        ),
      ],
      change: [js.goodFix],
    },
    python: {
      base: [
        write(
          "pyproject.toml",
          '[project]\nname = "shop"\n\n[project.entry-points.tills]\nrunner = "shop.cart"',
        ),
      ],
      change: [py.goodFix],
    },
  },
];
