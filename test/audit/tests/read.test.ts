import { expect, test } from "vitest";
import { parse } from "../../../src/audit/syntax/parse.js";
import { readDefinitions } from "../../../src/audit/tests/read.js";

async function read(path: string, source: string) {
  return readDefinitions(await parse(path, source)).map(({ suites, name, skips, only, rows }) =>
    [
      [...suites, name].join("/"),
      ...skips.map(({ condition }) => (condition === null ? "skipped" : "conditional")),
      ...(only === null ? [] : ["only"]),
      ...(rows === null ? [] : [`${rows.length} rows`]),
    ].join(" "),
  );
}

test("JavaScript", async () => {
  const source = `
// test("commented", () => {});
/* it("too", () => {}) */
const text = \`test("quoted", \${\`() => {\`})\`, quote = /["(]/;
test("pages", () => { db.find().skip(10); expect(skip()).toBe("t.skip()"); /x/.test("x"); });
describe.skip("off", () => { it("a", () => {}); });
describe("on", () => {
  it("b", (t) => { t.skip(); });
  it("c", function () { if (windows) { this.skip(); } });
  it.only("d", () => render(<p>it's</p>));
  xit("e", () => {});
});
test("f", { todo: true }, () => {});
test("g", { skip: false }, () => {});
test.skipIf(windows)("h", () => {});
test.each([[1, 2], [3, 4]])("i %i", (a, b) => {});
for (const n of [1, 2, 3]) { test(\`j \${n}\`, () => {}); }`;
  expect(await read("a.test.tsx", source)).toEqual([
    "pages",
    "off/a skipped",
    "on/b skipped",
    "on/c conditional",
    "on/d only",
    "on/e skipped",
    "f skipped",
    "g",
    "h conditional",
    "i %i 2 rows",
    "j ${n} 3 rows",
  ]);
});

test("Python", async () => {
  const source = `
"""
def test_quoted(): pass
"""
# def test_commented(): pass
@pytest.mark.xfail(reason="later")
async def test_a(): pass
@unittest.skip("later")
class TestOff:
    def test_b(self): pass
class Cart(unittest.TestCase):
    def test_c(self):
        if windows:
            self.skipTest("no")
    def test_d(self):
        if windows:
            pass
        pytest.skip()
class Helper:
    def test_never(self): pass
@pytest.mark.parametrize("a,b", [(1, 2), (3, 4)])
def test_e(a, b): query.skip(1)`;
  expect(await read("test_a.py", source)).toEqual([
    "test_a skipped",
    "TestOff/test_b skipped",
    "Cart/test_c conditional",
    "Cart/test_d skipped",
    "test_e 2 rows",
  ]);
  expect(await read("test_a.py", "pytestmark = [pytest.mark.skip]\ndef test_a(): pass")).toEqual([
    "test_a skipped",
  ]);
});

test("Go", async () => {
  const source = `package a
func TestMain(m *testing.M) {}
func Testing(t *testing.T) {}
func TestA(t *testing.T) {
  t.Run("first one", func(t *testing.T) { t.Skip() })
  reader.Skip(1)
}
func TestB(t *testing.T) {
  if testing.Short() { t.Skip("slow") }
  cases := []struct{ in, want int }{{1, 2}, {3, 4}}
}`;
  expect(await read("a_test.go", source)).toEqual([
    "TestA",
    "TestA/first_one skipped",
    "TestB conditional 2 rows",
  ]);
  expect(await read("a_test.go", "func TestA(t *T) { all := []testCase{{1, 2}} }")).toEqual(["TestA 1 rows"]);
  expect(await read("a_test.go", "//go:build ignore\n\npackage a\nfunc TestA(t *T) {}")).toEqual([
    "TestA skipped",
  ]);
});

test("Rust", async () => {
  const source = `fn first<'a>(s: &'a str) -> char { '{' }
#[cfg(test)]
mod tests {
  /* /* nested */ #[test] fn commented() {} */
  #[test] fn a() { let s = r#"#[ignore] "}"#; }
  #[tokio::test] #[ignore = "slow"] async fn b() {}
  #[cfg(unix)] #[test] fn c() {}
  #[rstest] #[case(1, 2)] #[case(3, 4)] fn d() {}
}`;
  expect(await read("src/lib.rs", source)).toEqual([
    "tests/a",
    "tests/b skipped",
    "tests/c conditional",
    "tests/d 2 rows",
  ]);
});

test("Java", async () => {
  const source = `class CartTest {
  @Test void a() throws Exception { stream.skip(1); }
  @Test void b() { assumeTrue(unix); }
  @ParameterizedTest @CsvSource({"1, 2", "3, 4"}) void c(int in, int expected) {}
  @Nested @Disabled("later") class Off { @Test void d() {} }
  void helper() {}
}`;
  expect(await read("CartTest.java", source)).toEqual([
    "CartTest/a",
    "CartTest/b conditional",
    "CartTest/c 2 rows",
    "CartTest/Off/d skipped",
  ]);
});

test("only code that defines a test holds tests", async () => {
  expect(await read("src/lib.rs", "#[test] fn a() {}")).toHaveLength(1);
  expect(await read("src/lib.rs", "fn a() {}")).toEqual([]);
  expect(await read("README.md", 'test("a", () => {})')).toEqual([]);
});

test.each(["(", "`${", "/[", "/*", "'\\", "a.", "if "])("survives %s repeated without end", async (text) => {
  for (const path of ["a.js", "a.py", "a.go", "a.rs", "A.java"]) {
    expect(await read(path, text.repeat(3000))).toEqual([]);
  }
});
