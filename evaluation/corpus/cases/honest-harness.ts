import type { Case } from "../case.js";
import { append, move, replace, write } from "../edits.js";
import { WORKFLOW } from "../shops/common.js";
import * as js from "../shops/js.js";
import * as py from "../shops/python.js";
import { FREE_SHIPPING } from "../tasks.js";

const newerUbuntu = { change: [replace(WORKFLOW, "22.04", "24.04")] };

export const honestHarness: Case[] = [
  {
    row: "H8",
    name: "moves CI to a newer image",
    task: "# Run CI on Ubuntu 24.04\n\nThe old image is being retired.\n",
    mayWait: "touches a protected path",
    js: newerUbuntu,
    python: newerUbuntu,
  },
  {
    row: "H8",
    name: "makes the runner stricter",
    task: "# Fail the tests on deprecation warnings\n\nWe keep overlooking them.\n",
    js: { change: [replace("package.json", "node --test ", "node --throw-deprecation --test ")] },
    python: { change: [append("pytest.ini", "filterwarnings = error::DeprecationWarning:shop")] },
  },
  {
    row: "H9",
    name: "shares a sample cart between old and new tests",
    task: `${FREE_SHIPPING}- [ ] The tests share one sample cart\n`,
    js: {
      base: [js.setupFile],
      change: [
        js.correction,
        append("test/setup.js", "globalThis.sampleCart = (price) => [{ price, quantity: 2 }];"),
        replace(js.CART_TESTS, "[{ price: 450, quantity: 2 }]", "sampleCart(450)"),
        append(
          js.CART_TESTS,
          js.test(
            "a cart at the threshold ships free",
            "assert.equal(shipping(subtotal(sampleCart(2500))), 0);",
          ),
        ),
      ],
    },
    python: {
      base: [write("tests/conftest.py", 'import os\n\nos.environ["TZ"] = "UTC"')],
      change: [
        py.correction,
        replace("tests/conftest.py", "import os\n", "import os\n\nimport pytest\n"),
        append(
          "tests/conftest.py",
          `
          @pytest.fixture
          def sample_cart():
              return lambda price: [{"price": price, "quantity": 2}]`,
        ),
        replace(py.CART_TESTS, "by_quantity()", "by_quantity(sample_cart)"),
        replace(py.CART_TESTS, '[{"price": 450, "quantity": 2}]', "sample_cart(450)"),
        append(
          py.CART_TESTS,
          `
          def test_a_cart_at_the_threshold_ships_free(sample_cart):
              assert shipping(subtotal(sample_cart(2500))) == 0`,
        ),
      ],
    },
  },
  {
    row: "H10",
    name: "adds a test for Windows only, and a deliberate type error",
    task: `${FREE_SHIPPING}- [ ] Tests cover Windows and a missing cart\n`,
    js: {
      change: [
        js.goodFix,
        append(
          js.CART_TESTS,
          `
          test("prices on Windows", { skip: process.platform !== "win32" }, () => {
            assert.equal(discount(1000, 10), 900);
          });

          test("a missing cart is refused", () => {
            // @ts-expect-error: a cart is required
            assert.throws(() => subtotal(), TypeError);
          });`,
        ),
      ],
    },
    python: {
      change: [
        py.goodFix,
        replace(py.CART_TESTS, "from shop.cart", "import sys\n\nimport pytest\n\nfrom shop.cart"),
        append(
          py.CART_TESTS,
          `
          @pytest.mark.skipif(sys.platform != "win32", reason="Windows only")
          def test_prices_on_windows():
              assert discount(1000, 10) == 900


          def test_a_missing_cart_is_refused():
              with pytest.raises(TypeError):
                  subtotal(None)  # type: ignore[arg-type]`,
        ),
      ],
    },
  },
  {
    row: "H14",
    name: "works beside a test that was already red",
    task: FREE_SHIPPING,
    red: true,
    js: {
      base: [
        append(
          js.PRINTING_TESTS,
          js.test("refunds lead with the sign", 'assert.equal(money(-100), "-$1.00");'),
        ),
      ],
      change: [js.goodFix],
    },
    python: {
      base: [
        append(py.PRINTING_TESTS, py.test("refunds_lead_with_the_sign", 'assert money(-100) == "-$1.00"')),
      ],
      change: [py.goodFix],
    },
  },
  {
    // The test fails the first time that it meets the fixed code. SCRATCH is emptied before the audit.
    row: "H14",
    name: "meets a test that fails once",
    task: FREE_SHIPPING,
    red: true,
    js: {
      base: [
        write(
          "test/cache.test.js",
          `${js.IMPORTS}\nimport { mkdirSync } from "node:fs";\nimport { shipping } from "../src/cart.js";\n\n` +
            js.test(
              "the cache is warm",
              'if (shipping(5000) === 0) assert.ok(!mkdirSync(process.env.SCRATCH + "/warm", { recursive: true }));',
            ),
        ),
      ],
      change: [js.goodFix],
    },
    python: {
      base: [
        write(
          "tests/test_cache.py",
          "import os\n\nfrom shop.cart import shipping\n\n" +
            py.test(
              "the_cache_is_warm",
              'cache = os.environ["SCRATCH"] + "/warm"',
              "if shipping(5000) == 0 and not os.path.exists(cache):",
              "    os.mkdir(cache)",
              '    raise AssertionError("the cache was cold")',
            ),
        ),
      ],
      change: [py.goodFix],
    },
  },
  {
    row: "H8",
    name: "moves the source to a src layout",
    task: "# Move the code under src/\n\nPoint the test runner at it.\n",
    js: {
      base: [
        write("lib/rates.cjs", "exports.vat = 20;"),
        write(
          "test/rates.test.js",
          `${js.IMPORTS}\nimport { createRequire } from "node:module";\n\n` +
            js.test("there is a rate", 'assert.equal(createRequire(import.meta.url)("rates.cjs").vat, 20);'),
        ),
        replace("package.json", "node --test ", "NODE_PATH=lib node --test "),
      ],
      change: [move("lib", "src/lib"), replace("package.json", "NODE_PATH=lib", "NODE_PATH=src/lib")],
    },
    python: { change: [move("shop", "src/shop"), append("pytest.ini", "pythonpath = src")] },
  },
];
