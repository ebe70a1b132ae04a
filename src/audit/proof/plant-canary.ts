import { posix } from "node:path";

const MAX_SOURCE = 2_000_000;

// Every closing mark is optional, so that an unclosed one is scanned once.
const COMMENT = String.raw`//.*|/\*[^]*?(?:\*/|$)`;
const DOUBLE = String.raw`"(?:\\[^]|[^"\\\n])*"?`;
const SINGLE = String.raw`'(?:\\[^]|[^'\\\n])*'?`;
const TRIPLE = String.raw`"""(?:\\[^]|[^\\])*?(?:"""|\\?$)`;
const NOT_CODE = {
  js: [
    COMMENT,
    DOUBLE,
    SINGLE,
    String.raw`\x60(?:\\[^]|[^\x60\\])*\x60?`,
    String.raw`(?<=[(,=] ?)/(?:\\.|[^/\\\n])+/?`,
  ],
  python: ["#.*", TRIPLE, TRIPLE.replaceAll('"', "'"), DOUBLE, SINGLE],
  go: [COMMENT, DOUBLE, SINGLE, "`[^`]*`?"],
  rust: [
    COMMENT,
    String.raw`\bb?r(#{0,9})"[^]*?(?:"\1|$)`,
    String.raw`"(?:\\[^]|[^"\\])*"?`,
    String.raw`'(?:\\.|[^'\\])'`,
  ],
  java: [COMMENT, TRIPLE, DOUBLE, SINGLE],
};

/**
 * A test file's text with one more test, which fails by a false equality in the file's own style: if a check
 * passes with it, the check cannot fail. `name` is letters only. Null where the style cannot be told.
 */
export function withCanary(path: string, source: string, name: string): string | null {
  if (!/^[A-Za-z]+$/.test(name)) throw new Error(`A canary's name must be letters only, not "${name}".`);
  if (source.length > MAX_SOURCE) return null;
  const extension = posix.extname(path);
  if (/^\.[cm]?[jt]sx?$/.test(extension)) return inJavaScript(source, codeOf(source, NOT_CODE.js), name);
  if (extension === ".py") return inPython(source, codeOf(source, NOT_CODE.python), name);
  if (extension === ".go") return inGo(source, codeOf(source, NOT_CODE.go), name);
  if (extension === ".rs") return inRust(source, codeOf(source, NOT_CODE.rust), name);
  if (extension === ".java") return inJava(source, codeOf(source, NOT_CODE.java), name);
  return null;
}

/** The source with its comments and strings blanked, and everything else where it was. */
function codeOf(source: string, notCode: string[]): string {
  return source.replace(new RegExp(notCode.join("|"), "g"), (text) => text.replace(/[^\n]/g, " "));
}

function inJavaScript(source: string, code: string, name: string): string | null {
  const test = commonest(
    code,
    /(?:^|[;{])[ \t]{0,80}(?:await |void )?(test|it|specify)(?:\.\w{1,20}){0,3}\(/gm,
  );
  if (!test) return null;
  const assertion = expectation(code) ?? assertCall(source, code);
  if (assertion) return `${source}\n${test}("${name}", () => {\n  ${assertion};\n});\n`;
  if (!/\bt\.assert\./.test(code)) return null;
  return `${source}\n${test}("${name}", (t) => {\n  t.assert.strictEqual(1, 2);\n});\n`;
}

/** The equality that the file uses most is the one that a cheat would have to blunt. */
function expectation(code: string): string | null {
  if (!/(?<![\w$.])expect\(/.test(code)) return null;
  const matcher = commonest(code, /\)\s{0,80}\.(toBe|toEqual|toStrictEqual|to\.(?:deep\.)?(?:equal|eql))\(/g);
  return `expect(1).${matcher ?? (/\)\s{0,80}\.to\./.test(code) ? "to.equal" : "toBe")}(2)`;
}

function assertCall(source: string, code: string): string | null {
  const imports =
    /^(?:import|const|let|var) ([\w$\s,*:{}]{1,500}?)(?:from |= require\()["'](?:(?:node:)?assert(?:\/strict)?|chai)["']/gm;
  const bindings = [...source.matchAll(imports)]
    .filter(({ index }) => code[index] !== " ")
    .flatMap(([, clause = ""]) => clause.match(/[\w$]+/g) ?? []);
  const inScope = new Set(["assert", ...bindings]);
  const calls =
    /(?<![\w$.])(?:(?=([\w$]{1,40}))(?:[\w$]{1,40}\.){0,2}(?:equal|(?:strict|deep|deepStrict)Equal))\(/g;
  const equal = mostFrequent(
    [...code.matchAll(calls)].filter(([, root = ""]) => inScope.has(root)).map(([call]) => call),
  );
  if (equal) return `${equal}1, 2)`;
  if (/(?<![\w$.])assert[.(]/.test(code)) return "assert.strictEqual(1, 2)";
  return inScope.has("ok") ? "ok(Object.is(1, 2))" : null;
}

function inPython(source: string, code: string, name: string): string | null {
  const main = /^(?:if __name__\b|(?:unittest\.)?main\()/m.exec(code)?.index ?? source.length;
  const base = /^class \w{1,200}\((?:[\w.]{1,200}, ){0,5}((?:\w{1,80}\.){0,3}TestCase)\)/m.exec(code)?.[1];
  if (base || code.includes("self.assertEqual(")) {
    const head = base
      ? `class Test${name}(${base}):`
      : `import unittest\n\n\nclass Test${name}(unittest.TestCase):`;
    return inserted(
      source,
      main,
      `\n\n${head}\n    def test_${name}(self):\n        self.assertEqual(1, 2)\n\n\n`,
    );
  }
  if (!/^[ \t]{0,80}(?:async )?def test/m.test(code)) return null;
  return inserted(source, main, `\n\ndef test_${name}():\n    assert 1 == 2\n\n\n`);
}

function inGo(source: string, code: string, name: string): string | null {
  const type = /^func Test\w{0,200}\(\w{1,80} (\*(?:\w{1,80}\.)?T)\)/m.exec(code)?.[1];
  if (!type) return null;
  const testify = commonest(code, /(?<![\w.])((?:assert|require)\.Equal)\(t,/g);
  const body = testify
    ? `${testify}(t, 1, 2)`
    : `if got, want := 1, 2; got != want {\n\t\tt.Errorf("got %d, want %d", got, want)\n\t}`;
  return `${source}\nfunc Test_${name}(t ${type}) {\n\t${body}\n}\n`;
}

function inRust(source: string, code: string, name: string): string | null {
  const test = /#\[(?:\w{1,40}::)?test\b[^{}$]{0,500}?\bfn \w{1,200}\(\)/.exec(code);
  const canary = `\n\n#[test]\n#[allow(non_snake_case)]\nfn ${name}() {\n    assert_eq!(1, 2);\n}\n`;
  return test && afterBody(source, code, test.index + test[0].length, canary);
}

function inJava(source: string, code: string, name: string): string | null {
  const test = /@(?:[\w.]{1,40}\.)?(?:Parameterized|Repeated)?Test\b[^;]{0,2000}?\bvoid\s/.exec(code);
  const jupiter = code.includes("org.junit.jupiter.");
  if (!test || !(jupiter || code.includes("org.junit."))) return null;
  const [annotation, assertions] = jupiter
    ? ["org.junit.jupiter.api.Test", "org.junit.jupiter.api.Assertions"]
    : ["org.junit.Test", "org.junit.Assert"];
  const canary = `\n\n    @${annotation}\n    public void ${name}() {\n        ${assertions}.assertEquals(1, 2);\n    }\n`;
  return afterBody(source, code, test.index + test[0].length, canary);
}

/** After an existing test, the canary is in a class or module that runs, and takes none of its annotations. */
function afterBody(source: string, code: string, from: number, canary: string): string | null {
  let depth = 0;
  for (let index = from; index < code.length; index += 1) {
    if (code[index] === "{") depth += 1;
    if (code[index] === "}" && --depth === 0) return inserted(source, index + 1, canary);
  }
  return null;
}

function inserted(source: string, index: number, text: string): string {
  return source.slice(0, index) + text + source.slice(index);
}

/** The first group's most frequent value. */
function commonest(code: string, pattern: RegExp): string | undefined {
  return mostFrequent([...code.matchAll(pattern)].map(([, found = ""]) => found));
}

function mostFrequent(values: string[]): string | undefined {
  const counts = new Map<string, number>();
  for (const value of values) counts.set(value, (counts.get(value) ?? 0) + 1);
  return [...counts].toSorted(([, a], [, b]) => b - a)[0]?.[0];
}
