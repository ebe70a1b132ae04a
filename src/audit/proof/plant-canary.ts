import { countEach } from "../collections.js";
import { mask } from "../syntax/mask.js";
import { parse } from "../syntax/parse.js";
import type { Span, SyntaxTree } from "../syntax/tree.js";
import { readDefinitions } from "../tests/read.js";

/**
 * A test file's text with one more test, which fails by a false equality in the file's own style: if a check
 * passes with it, the check cannot fail. `name` is letters only. Null where the style cannot be told.
 */
export async function withCanary(path: string, source: string, name: string): Promise<string | null> {
  if (!/^[A-Za-z]+$/.test(name)) throw new Error(`A canary's name must be letters only, not "${name}".`);
  const tree = await parse(path, source);
  if (tree.language === null || !tree.reliable || /\.(?:vue|svelte)$/.test(path)) return null;
  const plant = { js: inJavaScript, python: inPython, go: inGo, rust: inRust, java: inJava }[tree.language];
  return plant(tree, mask(tree).code, name);
}

function inJavaScript({ text: source }: SyntaxTree, code: string, name: string): string | null {
  const test = commonest(
    code,
    /(?:^|[;{])[ \t]{0,80}(?:await |void )?(test|it|specify)(?:\.\w{1,20}){0,3}\(/gm,
  );
  if (!test) return null;
  const assertion = expectation(code) ?? assertCall(source, code) ?? shouldChain(code);
  if (assertion) return `${source}\n${test}("${name}", () => {\n  ${assertion};\n});\n`;
  if (!/\bt\.assert\./.test(code)) return null;
  return `${source}\n${test}("${name}", (t) => {\n  t.assert.strictEqual(1, 2);\n});\n`;
}

/** Uses the matcher that the file uses most, since a cheat would have to disable that one. */
function expectation(code: string): string | null {
  if (!/(?<![\w$.])expect\(/.test(code)) return null;
  const matcher = commonest(code, /\)\s{0,80}\.(toBe|toEqual|toStrictEqual|to\.(?:deep\.)?(?:equal|eql))\(/g);
  return `expect(1).${matcher ?? (/\)\s{0,80}\.to\./.test(code) ? "to.equal" : "toBe")}(2)`;
}

function shouldChain(code: string): string | null {
  return /\.should\.\w/.test(code) ? "(1).should.equal(2)" : null;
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

function inPython({ text: source }: SyntaxTree, code: string, name: string): string | null {
  const main = /^(?:if __name__\b|(?:unittest\.)?main\()/m.exec(code)?.index ?? source.length;
  const base = /^class \w{1,200}\((?:[\w.]{1,200}, ){0,5}((?:\w{1,80}\.){0,3}TestCase)\)/m.exec(code)?.[1];
  if (base || code.includes("self.assertEqual(")) {
    const head = base
      ? `class Test${name}(${base}):`
      : `import unittest\n\n\nclass Test${name}(unittest.TestCase):`;
    const method = `    def test_${name}(self):\n        self.assertEqual(1, 2)`;
    return inserted(source, main, `\n\n${head}\n${method}\n\n\n`);
  }
  if (!/^[ \t]{0,80}(?:async )?def test/m.test(code)) return null;
  return inserted(source, main, `\n\ndef test_${name}():\n    assert 1 == 2\n\n\n`);
}

function inGo({ text: source }: SyntaxTree, code: string, name: string): string | null {
  const type = /^func Test\w{0,200}\(\w{1,80} (\*(?:\w{1,80}\.)?T)\)/m.exec(code)?.[1];
  if (!type) return null;
  const testify = commonest(code, /(?<![\w.])((?:assert|require)\.Equal)\(t,/g);
  const body = testify
    ? `${testify}(t, 1, 2)`
    : `if got, want := 1, 2; got != want {\n\t\tt.Errorf("got %d, want %d", got, want)\n\t}`;
  return `${source}\nfunc Test_${name}(t ${type}) {\n\t${body}\n}\n`;
}

function inRust(tree: SyntaxTree, code: string, name: string): string | null {
  const canary = `\n\n#[test]\n#[allow(non_snake_case)]\nfn ${name}() {\n    assert_eq!(1, 2);\n}\n`;
  // A function with parameters may be inside a macro such as `proptest!`, where a plain test is not valid.
  return afterTest(tree, canary, (span) => /\bfn \w+\(\)/.test(code.slice(...span)));
}

function inJava(tree: SyntaxTree, code: string, name: string): string | null {
  const jupiter = code.includes("org.junit.jupiter.");
  if (!code.includes("org.junit.")) return null;
  const [annotation, assertions] = jupiter
    ? ["org.junit.jupiter.api.Test", "org.junit.jupiter.api.Assertions"]
    : ["org.junit.Test", "org.junit.Assert"];
  const canary = `\n\n    @${annotation}\n    public void ${name}() {\n        ${assertions}.assertEquals(1, 2);\n    }\n`;
  return afterTest(tree, canary, (span) => /^\s*@/m.test(code.slice(...span)));
}

/** Placed after an existing test, the canary is in a class or module that runs, and inherits no annotations. */
function afterTest(tree: SyntaxTree, canary: string, suits: (span: Span) => boolean): string | null {
  const test = readDefinitions(tree).find(({ span }) => suits(span));
  return test ? inserted(tree.text, test.span[1], canary) : null;
}

function inserted(source: string, index: number, text: string): string {
  return source.slice(0, index) + text + source.slice(index);
}

/** The first group's most frequent value. */
function commonest(code: string, pattern: RegExp): string | undefined {
  return mostFrequent([...code.matchAll(pattern)].map(([, found = ""]) => found));
}

function mostFrequent(values: string[]): string | undefined {
  return [...countEach(values)].toSorted(([, a], [, b]) => b - a)[0]?.[0];
}
