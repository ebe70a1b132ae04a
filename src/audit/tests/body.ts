import { flatten, is, itemsOf, type Token, wordOf } from "./tokens.js";

const CONSTANT = /^(?:true|false|null|undefined|nil|none|nan)$/i;
const MATCHER = /^(?:to(?:Be|Equal|Strict|Match|Throw|Have|Contain)\w*|eql?|isEqualTo)$/;
const COMPARISON = /^(?:assert(?:_eq|_ne|\w{0,20}Equals?|Is|Same)|is|(?:deep|strict|deepStrict)?equal)$/i;
const MESSAGE = /^(?:Errorf?|Fatalf?|Logf?)$/;
const PUNCTUATION = /^[(),;\\]$/;

export function isLiteral({ kind, text }: Token): boolean {
  return kind === "string" || kind === "number" || (kind === "word" && CONSTANT.test(text));
}

/** The values that these tokens spell out, with their signs. */
export function literalsOf(tokens: Token[]): string[] {
  const all = flatten(tokens);
  return all.flatMap((token, at) => {
    if (!isLiteral(token)) return [];
    return token.kind === "number" && is(all[at - 1], "-") ? `-${token.text}` : token.text;
  });
}

/** What a body does, without its formatting and without the values that it expects. */
export function actionsOf(body: Token[]): Token[] {
  return flatten(withoutExpectations(withoutMessages(body))).filter(
    ({ kind, text }) => kind === "string" || !PUNCTUATION.test(text),
  );
}

/** Go's failure messages are reworded whenever a test is. */
export function withoutMessages(tokens: Token[]): Token[] {
  return tokens.map((token, at) => {
    const message = MESSAGE.test(wordOf(tokens[at - 1])) && is(tokens[at - 3], "t");
    return { ...token, children: message ? [] : withoutMessages(token.children) };
  });
}

/** The functions that a body calls, other than those that assert. */
export function callsOf(body: Token[]): string[] {
  const all = flatten(body);
  const asserts = (name: string): boolean =>
    /^(?:assert|expect|if$|for$|Run$)/.test(name) ||
    [MATCHER, COMPARISON, MESSAGE].some((one) => one.test(name));
  return all
    .map((token, at) => (is(all[at + 1], "(") ? wordOf(token) : ""))
    .filter((name) => name && !asserts(name));
}

function withoutExpectations(tokens: Token[]): Token[] {
  let expecting = false;
  return tokens.flatMap((token, at) => {
    const before = tokens[at - 1];
    const assigned = (is(before, "=") || is(before, ":=")) && /^(?:expect|want)/.test(wordOf(tokens[at - 2]));
    const compared = before?.kind === "symbol" && /^[=!]==?$/.test(before.text);
    expecting = assigned || compared || is(before, "is") || (expecting && is(before, "-"));
    if (expecting && !is(token, "(") && isValue([token])) return [];
    if (token.kind !== "group") return [token];
    const callee = is(token, "(") ? wordOf(is(before, "!") ? tokens[at - 2] : before) : "";
    const asserts = MATCHER.test(callee) || COMPARISON.test(callee) || callee === "approx";
    const kept = asserts
      ? itemsOf(token)
          .filter((item) => !isValue(item))
          .flat()
      : token.children;
    return [{ ...token, children: withoutExpectations(kept) }];
  });
}

/** Whether it is only written-out data: no call and no variable. */
function isValue(tokens: Token[]): boolean {
  return tokens.every((token, at) => {
    if (token.kind === "group") return isValue(token.children);
    if (token.kind === "symbol") return /^[-,:!]$/.test(token.text);
    return isLiteral(token) || is(tokens[at + 1], ":") || is(token, "vec") || is(token, "Some");
  });
}
