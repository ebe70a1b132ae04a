import {
  conditionOf,
  type Definition,
  FILE_SCOPE,
  rowOf,
  type Scope,
  type Skip,
  withSkips,
} from "../definition.js";
import { dottedName, flatten, is, itemsOf, type Token, wordOf } from "../tokens.js";

const TEST = /^(?:test|rstest|test_case|quickcheck|wasm_bindgen_test)$/;

export function readRust(tokens: Token[]): Definition[] {
  return readItems(tokens, FILE_SCOPE);
}

function readItems(tokens: Token[], outer: Scope): Definition[] {
  const found: Definition[][] = [];
  let scope = outer;
  let attributes: Token[] = [];
  let item = { keyword: "", name: "" };
  tokens.forEach((token, at) => {
    if (is(token, "[") && is(tokens[at - 1], "#")) attributes.push(token);
    if (is(token, "[") && is(tokens[at - 2], "#")) scope = withSkips(scope, skipsOf(token));
    if (is(token, "fn") || is(token, "mod")) item = { keyword: token.text, name: wordOf(tokens[at + 1]) };
    if (!is(token, "{") && !is(token, ";")) return;
    const marked = withSkips(scope, attributes.flatMap(skipsOf));
    if (item.keyword === "fn") found.push(define(item.name, attributes, token, marked));
    else {
      const suites = item.keyword === "mod" ? [...scope.suites, item.name] : scope.suites;
      found.push(readItems(token.children, { ...marked, suites }));
    }
    attributes = [];
    item = { keyword: "", name: "" };
  });
  return found.flat();
}

function define(name: string, attributes: Token[], block: Token, scope: Scope): Definition[] {
  const names = attributes.map(({ children }) => dottedName(children, 0).parts);
  if (!names.some((parts) => TEST.test(parts.at(-1) ?? ""))) return [];
  const rows = attributes
    .filter(({ children }) => is(children[0], "case") || is(children[0], "test_case"))
    .map(({ children }) => rowOf(itemsOf(children.at(-1))));
  const place = { line: attributes[0]?.line ?? block.line, lastLine: block.lastLine };
  return [{ ...scope, ...place, name, body: block.children, rows: rows.length > 0 ? rows : null }];
}

function skipsOf({ children, line }: Token): Skip[] {
  const name = wordOf(children[0]);
  const condition = conditionOf(children);
  if (name === "ignore") return [{ condition: null, line }];
  if (name === "should_panic") return [{ condition: name, line }];
  if (name === "cfg" && condition !== "cfg test") return [{ condition, line }];
  const ignores = name === "cfg_attr" && flatten(children).some((token) => is(token, "ignore"));
  return ignores ? [{ condition, line }] : [];
}
