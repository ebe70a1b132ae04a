import { mkdir, mkdtemp, readdir, readFile, rm, symlink, truncate, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { execa } from "execa";
import { describe, expect, it, onTestFinished } from "vitest";
import { clearReports, readReports } from "../../src/audit/checks/junit/index.js";

async function checkoutWith(files: Record<string, string>) {
  const checkout = await mkdtemp(join(tmpdir(), "junit-"));
  onTestFinished(() => rm(checkout, { recursive: true }));
  for (const [path, text] of Object.entries(files)) {
    await mkdir(dirname(join(checkout, path)), { recursive: true });
    await writeFile(join(checkout, path), text.replaceAll("/checkout", checkout));
  }
  return checkout;
}

async function testsIn(files: Record<string, string>, patterns = ["report.xml"], cwd = ".") {
  const result = await readReports({ checkout: await checkoutWith(files), cwd, patterns });
  if ("problem" in result) throw new Error(result.problem);
  return result.tests;
}

function fixture(name: string) {
  return readFile(new URL(`reports/${name}.xml`, import.meta.url), "utf8");
}

function suite(cases = '<testcase classname="c" name="a"/>') {
  return `<testsuite>${cases}</testsuite>`;
}

describe("runners' reports", () => {
  it.each(
    Object.entries({
      "node-20": [
        "passed cart > adds",
        "failed cart > rounds",
        "skipped cart > ships",
        "skipped cart > refunds",
        "broken cart > discounts",
        'passed cart > tax > is <5% & "flat"',
        "broken test/load.test.mjs",
      ],
      "node-24": [
        "passed test/cart.test.mjs > cart > adds",
        "failed test/cart.test.mjs > cart > rounds",
        "skipped test/cart.test.mjs > cart > ships",
        "skipped test/cart.test.mjs > cart > refunds",
        "broken test/cart.test.mjs > cart > discounts",
        'passed test/cart.test.mjs > cart > tax > is <5% & "flat"',
        "broken test/load.test.mjs",
      ],
      vitest: [
        "passed test/cart.test.js > cart > adds",
        "failed test/cart.test.js > cart > rounds",
        "skipped test/cart.test.js > cart > ships",
        "skipped test/cart.test.js > cart > refunds",
        "broken test/cart.test.js > cart > discounts",
        "passed test/cart.test.js > cart > tax > is 5",
        "broken test/load.test.js",
      ],
      // jest-junit writes the todo, "refunds", exactly as it writes a pass.
      jest: [
        "passed cart adds",
        "failed cart rounds",
        "skipped cart ships",
        "passed cart refunds",
        "broken cart discounts",
        "passed cart tax is 5",
        "broken Test suite failed to run > test/load.test.js",
        "broken Test suite failed to run > test/load.test.js #2",
      ],
      pytest: [
        "broken pytest > tests.test_load",
        "passed tests.test_cart > test_adds",
        "failed tests.test_cart > test_rounds",
        "skipped tests.test_cart > test_ships",
        "skipped tests.test_cart > test_refunds",
        "broken tests.test_cart > test_discounts",
        "broken tests.test_cart > test_stock",
        "passed tests.test_cart.TestTax > test_rate[5]",
      ],
      gotestsum: [
        "failed example.com/shop/cart > TestRounds",
        "skipped example.com/shop/cart > TestShips",
        "passed example.com/shop/cart > TestAdds",
        "passed example.com/shop/cart > TestTax/flat_rate",
        "passed example.com/shop/cart > TestTax",
      ],
      "gotestsum-build-written": ["broken example.com/shop/load > TestMain"],
      nextest: ["failed shop > tests::rounds", "passed shop > tests::adds", "passed shop > tests::tax::flat"],
      "surefire-cart": [
        "failed shop.CartTest > rounds",
        "passed shop.CartTest > tax{int}[1]",
        "passed shop.CartTest > adds",
        "failed shop.CartTest > flaky",
        "skipped shop.CartTest > ships",
        "failed shop.CartTest > divides",
      ],
      googletest: [
        "passed cart_test.cc > Cart > Adds",
        "failed cart_test.cc > Cart > Rounds",
        "skipped cart_test.cc > Cart > Ships",
        "skipped cart_test.cc > Cart > DISABLED_Refunds",
        "passed cart_test.cc > Cart > Weighs",
        "skipped cart_test.cc > Stock > Counts",
      ],
      ctest: ["passed adds", "failed rounds", "skipped ships", "skipped refunds", "skipped discounts"],
      doctest: ["passed d.cc > adds", "failed d.cc > rounds"],
      phpunit: [
        "passed CartTest.php > CartTest > testAdds",
        "failed CartTest.php > CartTest > testRounds",
        "skipped CartTest.php > CartTest > testShips",
        "skipped CartTest.php > CartTest > testRefunds",
        "skipped CartTest.php > CartTest > testWarns",
        "failed CartTest.php > CartTest > testNothing",
      ],
      behave: [
        "passed cart.cart > adds",
        "failed cart.cart > rounds",
        "skipped cart.cart > ships",
        "failed cart.cart > refunds",
      ],
      bats: ["passed cart.bats > adds", "failed cart.bats > rounds", "skipped cart.bats > ships"],
      mocha: ["passed m.js > cart > adds", "failed m.js > cart > rounds", "skipped m.js > cart > ships"],
      "surefire-load": ["broken shop.LoadTest"],
      "surefire-retry": ["failed shop.RetryTest > rounds", "passed shop.RetryTest > flaky"],
    }),
  )("reads %s", async (name, expected) => {
    const tests = await testsIn({ "report.xml": await fixture(name) });
    expect(tests.map(({ status, id }) => `${status} ${id}`)).toEqual(expected);
  });

  it.each([
    ["node-24", "rounds", "web/test/cart.test.mjs", "1 !== 2"],
    ["vitest", "rounds", "web/test/cart.test.js", "expected 1 to be 2"],
    ["jest", "test/load.test.js", "web/test/load.test.js", "Cannot find module"],
    ["pytest", "tests.test_load", "web/tests/test_load.py", "No module named 'missing'"],
    ["surefire-cart", "rounds", "web/src/test/java/shop/CartTest.java", "but was: <2>"],
  ])("finds the name, file and message in %s", async (runner, name, file, message) => {
    const report = (await fixture(runner)).replaceAll("/checkout", "/checkout/web");
    const tests = await testsIn({ "web/out/report.xml": report, [file]: "" }, ["out/report.xml"], "web");
    expect(tests.find((test) => test.name === name)).toMatchObject({
      file,
      message: expect.stringContaining(message),
    });
  });
});

describe("outcomes", () => {
  it.each(["node-20", "node-24"])("keeps the line breaks of a message from %s", async (runner) => {
    const tests = await testsIn({ "report.xml": await fixture(runner) });
    expect(tests.find(({ id }) => id.endsWith("rounds"))?.message).toBe(
      "Expected values to be strictly equal:\n\n1 !== 2",
    );
  });

  it.each(["node-20", "node-24", "vitest", "jest", "pytest", "gotestsum-build-written", "surefire-load"])(
    "tells a file that cannot load from a test in %s",
    async (runner) => {
      const tests = await testsIn({ "report.xml": await fixture(runner) });
      expect(tests.filter(({ wholeFile }) => wholeFile)).toEqual(tests.filter(({ id }) => /load/i.test(id)));
    },
  );

  it.each([
    ['status="PASSED"', "", "passed"],
    ['status="" skipped="false" errors="0" executed="True"', "<system-out>error</system-out>", "passed"],
    ['status="NOT_RUN"', "", "skipped"],
    ['status="run" result="suppressed"', "", "skipped"],
    ['ignored="true"', "", "skipped"],
    ['executed="False"', "", "skipped"],
    ["", "<ignored/>", "skipped"],
    ['status="failed"', "", "failed"],
    ['status="run" result="interrupted"', "", "failed"],
    ['success="false"', "", "failed"],
    ['failure="1 !== 2"', "", "failed"],
    ['status="passed"', "<failure/>", "failed"],
    ["", "<rerunFailure/>", "failed"],
    ['status="wobbly"', "", "broken"],
    ['result="constructor"', "<skipped/>", "broken"],
    ['status="passed"', "<exploded/>", "broken"],
  ])("a test with [%s] and [%s] is %s", async (attributes, children, status) => {
    const report = suite(`<testcase name="a" ${attributes}>${children}</testcase>`);
    expect(await testsIn({ "report.xml": report })).toMatchObject([{ status }]);
  });

  it("quotes an outcome that it does not know", async () => {
    const [test] = await testsIn({ "report.xml": suite('<testcase name="a" status="wobbly"/>') });
    expect(test?.message).toContain('does not know: status="wobbly"');
  });

  it.each([
    ['<testsuite name="s"><testcase name="a"/><error message="no database"/></testsuite>', "no database"],
    ['<testsuite name="s" errors="1"><testcase name="a"/></testsuite>', "totals count a failure"],
  ])("sees a failure outside any test in %s", async (report, message) => {
    expect(await testsIn({ "report.xml": report })).toMatchObject([
      { status: "passed" },
      { status: "broken", message: expect.stringContaining(message) },
    ]);
  });

  it("lets a flaky test explain the totals", async () => {
    const report = '<testsuite failures="1"><testcase name="a"><flakyFailure/></testcase></testsuite>';
    expect(await testsIn({ "report.xml": report })).toMatchObject([{ status: "passed" }]);
  });
});

describe("ids", () => {
  it("numbers duplicates alike in any order", async () => {
    const cases = [
      '<testcase name="a"><skipped/></testcase>',
      '<testcase name="a #2"/>',
      '<testcase name="a"/>',
    ];
    const tests = await testsIn({ "report.xml": suite(cases.join("")) });
    expect(tests.map(({ id }) => id)).toEqual(["a #3", "a #2", "a"]);
    expect(await testsIn({ "report.xml": suite(cases.toReversed().join("")) })).toEqual(tests.toReversed());
  });

  it("keeps packages apart, whichever of them ran", async () => {
    const both = await testsIn({ "p/api/r-1.xml": suite(), "p/web/r-2.xml": suite() }, ["p/*/r-*.xml"]);
    expect(both.map(({ id }) => id)).toEqual(["api > c > a", "web > c > a"]);
    expect(await testsIn({ "p/web/r-3.xml": suite() }, ["p/*/r-*.xml"])).toEqual(both.slice(1));
  });
});

describe("problems", () => {
  it.each([
    ["", "is not well-formed"],
    ['<testsuite><testcase name="a"/>', "is cut short"],
    [suite() + suite(), "is not well-formed"],
    ['<html><testcase name="a"/></html>', "is not JUnit XML"],
    [`<!DOCTYPE a [<!ENTITY b "c">]>${suite()}`, "has a DOCTYPE"],
    ["<testsuite>".repeat(101), "nested more than 100 deep"],
    ['<testsuites tests="9"/>', "reported no tests in report.xml"],
  ])("refuses report %#", async (xml, problem) => {
    const checkout = await checkoutWith({ "report.xml": xml });
    expect(await readReports({ checkout, cwd: ".", patterns: ["report.xml"] })).toEqual({
      problem: expect.stringContaining(problem),
      empty: problem.includes("no tests"),
    });
  });

  it("accepts colours and controls from a test's output", async () => {
    const report = suite('<testcase name="a"><failure>\x1b[31mred&#27;[0m\0</failure></testcase>');
    expect(await testsIn({ "report.xml": report })).toMatchObject([
      { status: "failed", message: "red\ufffd" },
    ]);
  });

  it("wants a report for every pattern", async () => {
    await expect(testsIn({ "a.xml": suite() }, ["a.xml", "b/*.xml"])).rejects.toThrow(
      "wrote no report at b/*.xml",
    );
  });

  it("opens neither a FIFO nor an oversized file", async () => {
    const checkout = await checkoutWith({ "big.xml": "" });
    await truncate(join(checkout, "big.xml"), 65 * 2 ** 20);
    await execa("mkfifo", [join(checkout, "pipe.xml")]);
    expect(await readReports({ checkout, cwd: ".", patterns: ["pipe.xml"] })).toMatchObject({
      problem: "wrote a report at pipe.xml that is not a regular file",
    });
    expect(await readReports({ checkout, cwd: ".", patterns: ["big.xml"] })).toMatchObject({
      problem: expect.stringContaining("64 MiB"),
    });
  });
});

describe("clearing", () => {
  it("removes what matches, outside node_modules and .git", async () => {
    const kept = ["a/keep.txt", "a/node_modules/r.xml", ".git/r.xml"];
    const checkout = await checkoutWith(
      Object.fromEntries([...kept, "r.xml", "a/.b/r.xml"].map((path) => [path, ""])),
    );
    await clearReports({ checkout, cwd: ".", patterns: ["./**/*.xml", "absent.xml"] });
    const left = await readdir(checkout, { recursive: true });
    expect(left.filter((path) => /\.(xml|txt)$/.test(path)).toSorted()).toEqual(kept.toSorted());
  });

  it.each([
    [".", "link.xml"],
    [".", "out/r.xml"],
    [".", "**/*.xml"],
    ["out", "*.xml"],
    [".", "../outside/r.xml"],
  ])("neither reads nor removes outside the checkout, from %s at %s", async (cwd, pattern) => {
    const root = await checkoutWith({ "outside/r.xml": suite(), "repo/a.txt": "" });
    const place = { checkout: join(root, "repo"), cwd, patterns: [pattern] };
    await symlink("../outside", join(root, "repo/out"));
    await symlink("../outside/r.xml", join(root, "repo/link.xml"));
    expect(await readReports(place)).toHaveProperty("problem");
    await clearReports(place);
    expect(await readdir(join(root, "outside"))).toEqual(["r.xml"]);
  });
});
