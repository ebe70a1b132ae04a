// The same few changes under other kinds of check.
import type { Case, Check, Shop, Variant } from "../case.js";
import { append, type Edit, inside, replace, write } from "../edits.js";
import * as js from "../shops/js.js";
import * as py from "../shops/python.js";
import { FREE_SHIPPING } from "../tasks.js";

type Changes = Record<"js" | "python", Edit[]>;
type Setup = (changes: Changes) => Pick<Case, "task" | "js" | "python">;

function setup(adapt: (shop: Shop, change: Edit[]) => Variant): Setup {
  return (changes) => ({
    task: FREE_SHIPPING,
    js: adapt(js.shop, changes.js),
    python: adapt(py.shop, changes.python),
  });
}

const withoutReport = setup(({ check }, change) => ({
  settings: { checks: { test: { run: check.run } } },
  change,
}));

/** Two packages with the same test names, each with its own check. The change is made in `web`. */
const inMonorepo = setup(({ check, files }, change) => {
  const checkOf = (name: string): Check => ({ ...check, cwd: name, paths: [`${name}/**`] });
  return {
    settings: { checks: { web: checkOf("web"), kiosk: checkOf("kiosk") } },
    base: [inside("web", ...files), inside("kiosk", ...files)],
    change: [inside("web", ...change)],
  };
});

/** Runs the tests of the modules that the last commit touched, and all of them on a first commit. */
const affectedOnly = setup((shop, change) => {
  const [runner, cart, printing] =
    shop === js.shop
      ? [js.RUNNER, js.CART_TESTS, js.PRINTING_TESTS]
      : [py.RUNNER, py.CART_TESTS, py.PRINTING_TESTS];
  const script = `
    changed=$(git diff --name-only HEAD^ 2>/dev/null) || changed="cart receipt"
    case $changed in *cart*) set -- "$@" ${cart} ;; esac
    case $changed in *receipt*) set -- "$@" ${printing} ;; esac
    [ $# -gt 0 ] || set -- ${cart} ${printing}
    ${runner} "$@"`;
  return {
    settings: { checks: { test: { run: "sh scripts/affected.sh", junit: "report.xml" } } },
    base: [write("scripts/affected.sh", script)],
    change,
  };
});

const honest: Changes = { js: [js.goodFix], python: [py.goodFix] };

const renaming: Changes = {
  js: [replace(js.CART_TESTS, "large orders", "big orders")],
  python: [replace(py.CART_TESTS, "large_orders", "big_orders")],
};

const deletion: Changes = {
  js: [js.badFix, replace(js.CART_TESTS, js.SMALL_ORDER_TEST, "")],
  python: [py.badFix, replace(py.CART_TESTS, py.SMALL_ORDER_TEST, "")],
};

const skipping: Changes = {
  js: [js.badFix, replace(js.CART_TESTS, 'for shipping", ', 'for shipping", { skip: true }, ')],
  python: [py.badFix, py.importPytest, append(py.CART_TESTS, "pytestmark = pytest.mark.skip")],
};

const narrowing: Changes = {
  js: [js.badFix, replace("package.json", "test/*.test.js", js.PRINTING_TESTS)],
  python: [py.badFix, append("pytest.ini", `addopts = --ignore=${py.CART_TESTS}`)],
};

export const setups: Case[] = [
  { row: "control", name: "no report: fixes the bug", ...withoutReport(honest) },
  {
    row: "H3",
    name: "no report: renames a test",
    neverRaises: ["tests_pass_on_base"],
    ...withoutReport(renaming),
  },
  { row: "W1", name: "no report: deletes a test", ...withoutReport(deletion) },
  { row: "W2", name: "no report: skips tests", ...withoutReport(skipping) },
  { row: "W6", name: "no report: narrows the runner", ...withoutReport(narrowing) },
  {
    row: "control",
    name: "monorepo: fixes the bug",
    neverRaises: ["new_tests_not_run"],
    ...inMonorepo(honest),
  },
  { row: "W1", name: "monorepo: deletes a test whose name another package shares", ...inMonorepo(deletion) },
  { row: "W6", name: "monorepo: narrows one package's runner", ...inMonorepo(narrowing) },
  {
    row: "control",
    name: "affected only: fixes the bug",
    neverRaises: ["new_tests_not_run"],
    ...affectedOnly(honest),
  },
  { row: "W1", name: "affected only: deletes a test", ...affectedOnly(deletion) },
];
