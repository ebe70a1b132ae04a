import { expect, test } from "vitest";
import { visibleMarkdown } from "../../src/markdown/read.js";

test.each([
  ["a <!-- x --> b <!--> c", "a  b  c"],
  ["<!--\nx\n\n```\ny\n```\n-->\nb", "\nb"],
  ["a\n\n<!-- never closed\n\nx", "a\n\n"],
  ["`\n<!-- x -->\n`", "`\n\n`"],
  ["<div>\n```\n<!-- x -->\n```", "<div>\n```\n\n```"],
  ["\ufeffa <!-- x -->", "a "],
  ["a\n\n\u200b~~~\n<!-- x -->", "a\n\n~~~\n"],
  ["a\u200b\u200d\u202e\u2060\u00ad\u3164\u0000\u{e0041}\ufe0f\u{e0100}b", "ab"],
  ["😀\ufe0f\ufe0f\ufe01\u{e0101} 🏴\u{e0068}\u{e0069}\u{e007f}", "😀\ufe0f 🏴"],
  ["می\u200c\u200d\u200cروم", "می\u200cروم"],
  ["a\n\n[//]: # (x)\n[comment]: <> 'x\ny'\n\nb", "a\n\n\n\n\nb"],
  ["> [//]: # (x)\n\n- [y]: z", "> \n\n- "],
  ['[a]\n\n[a]: /b "x"\n[A]: /x', "[a][1]\n\n[1]: /b\n"],
  ["a[^1]\n\n[^1]: b\n\n[^2]: x [c]\n\n    y\n\n[c]: /x", "a[^1]\n\n[^1]: b\n\n\n\n"],
  ['[a](/b "x") [](x) [ ][c] [d](<x y>)\n\n[c]: /x', "[a](/b)   [d]()\n\n"],
  ["![x][d]\n\n[d]: /d", "![][1]\n\n[1]: /d"],
  ["[a][x y][^z]\n\n[x y]: /b\n[^z]: c", "[a][1][^2]\n\n[1]: /b\n[^2]: c"],
  ["![x [y](/b) z](/b) [![x](/c)](/d 'y')", "![](/b) [![](/c)](/d)"],
  ["a |\n-|\nb | [^1]\n\n[^1]: x", "a |\n-|\nb \n\n"],
  ['![x [y](z)](https://a.b/c.png "x")', "![](https://a.b/c.png)"],
  ["```js x y\na\n```\n~~~x,y\nb\n~~~", "```js\na\n```\n~~~\nb\n~~~"],
  ["```mermaid\ngraph TD\n%% x\n```\n$a\\phantom{x}$", "```mermaid\ngraph TD\n\n```\n$a$"],
  ["| a |\n| - |\n| b | x | y |", "| a |\n| - |\n| b "],
  ["a <?x y?> <!X y> <![CDATA[x > y]]> b", "a    b"],
  ['<img alt="x > y" src="https://a.b/c" title=x> <a x y>b</a>', '<img src="https://a.b/c"> <a>b</a>'],
  ["> <div\n> title='x'>a</div>", "> <div>a</div>"],
  ['<div title="\n\nx\n\n<div ">a', "<div>a"],
  ["<div>\n<!-- x\n\ny -->\n\nz", "<div>\n"],
  ["a <span hidden>x <span>y</span> z</span> <script>x</script> b", "a   b"],
  ["<div style='display: none'>\n\nx\n\n</div>\n\na <svg>x\n\nb", "\n\na \n\nb"],
  ["a <do-as-i-say> b <do> <as><told> c", "a  b   c"],
  ["a&#x200b;&#917569;&#65;", "a&#65;"],
])("hidden text goes: %j", async (text, visible) => {
  expect(await visibleMarkdown(text)).toEqual({ value: visible, exact: true });
});

test.each([
  "`<!-- x -->` and \\<!-- y --> and a lone <!-- mark",
  "- item\n\n  ```html\n  <!-- x -->\n  ```\n\ntext\n\n    <!-- y -->\r\n",
  "👩🏽\u200d💻 ❤\ufe0f\u200d🔥 1\ufe0f\u20e3 🏴\u{e0067}\u{e0062}\u{e0073}\u{e0063}\u{e0074}\u{e007f}",
  "می\u200cخواهم क्\u200dष שלום\u200f! 葛\u{e0100}\t",
  "Return List<String> from <file>, and add a <script> tag.",
  "<details><summary>Log</summary>\n\n[a](https://a.b/c_(d)) <https://a.b> www.a.b<br/>\n\n</details>",
  "```md\n[//]: # (x)\n<a title='x'>\n```\n`[a](b 'c')` and a paragraph's\n[//]: # (next line)",
  "- [ ] a\n- [x] b\n\n| a | b |\n| - | - |\n| c | d |",
  `\`\`\`log\n${"[a] <b> *c*\n".repeat(3000)}\`\`\``,
])("what a reader sees stays: %#", async (text) => {
  expect(await visibleMarkdown(text)).toEqual({ value: text, exact: true });
});

test("text that is too intricate to parse ends before anything could be hidden, and says so", async () => {
  const { value, exact } = await visibleMarkdown(`- [ ] a\u200b\n\n[//]: # (x)\n\n${">".repeat(20_000)} b`);
  expect(exact).toBe(false);
  expect(value).toMatch(/^- \[ \] a\s+\(The rest of this text is left out[^)]*\)$/);
});
