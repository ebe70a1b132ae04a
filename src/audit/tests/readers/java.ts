import {
  argumentsOf,
  descendants,
  field,
  isCall,
  isString,
  namedChildren,
  pathOf,
  stringValue,
  type SyntaxNode,
  type SyntaxTree,
  type Token,
  tokensOf,
} from "../../syntax/tree.js";
import {
  conditionOf,
  type Definition,
  FILE_SCOPE,
  inSuite,
  positionOf,
  type Row,
  rowOf,
  type Skip,
  skipCalls,
  type TestScope,
  withSkips,
} from "../definition.js";

const TEST = /^(?:Test|ParameterizedTest|RepeatedTest|TestFactory|TestTemplate)$/;
const ASSUMPTION = /(?:^|\.)assum(?:e|ing)(?:True|False|That|NotNull)$|(?:^|\bAssumptions\.)abort$/;

export function readJava({ root }: SyntaxTree): Definition[] {
  return root.children.flatMap((member) => readMember(member, FILE_SCOPE, false));
}

/** `byName` is for JUnit 3, whose tests are the methods of a `TestCase` that start with "test". */
function readMember(member: SyntaxNode, outer: TestScope, byName: boolean): Definition[] {
  const modifiers = member.children.find(({ type }) => type === "modifiers")?.children ?? [];
  const annotations = modifiers.filter(({ type }) => type.endsWith("annotation"));
  const scope = withSkips(outer, annotations.flatMap(skipsOf));
  const [name, body] = [field(member, "name")?.text ?? "", namedChildren(field(member, "body"))];
  if (/^(?:class|interface)_declaration$/.test(member.type)) {
    const isJunit3 = /\bTestCase$/.test(field(member, "superclass")?.text ?? "");
    return body.flatMap((inner) => readMember(inner, inSuite(scope, name), isJunit3));
  }
  const kinds = annotations.map(nameOf).filter((kind) => TEST.test(kind));
  const isTest =
    member.type === "method_declaration" && (kinds.length > 0 || (byName && name.startsWith("test")));
  if (!isTest || modifiers.some(({ type }) => type === "private" || type === "static")) return [];
  const columns = namedChildren(field(member, "parameters")).map((one) => field(one, "name")?.text ?? "");
  const rows = kinds.some((kind) => kind !== "Test")
    ? annotations.flatMap((one) => rowsIn(one, columns))
    : null;
  const thrown = skipCalls(body, (node) => node.type === "type_identifier" && node.text === "SkipException");
  return [
    { ...withSkips(scope, [...thrown, ...assumptions(body)]), ...positionOf(member), name, body, rows },
  ];
}

function nameOf(annotation: SyntaxNode): string {
  return pathOf(field(annotation, "name")).at(-1) ?? "";
}

function skipsOf(annotation: SyntaxNode): Skip[] {
  const { line } = annotation;
  const [name, condition] = [nameOf(annotation), conditionOf(...argumentsOf(annotation))];
  const switchedOff = name === "Test" && condition.includes("enabled false");
  if (name === "Disabled" || name === "Ignore" || switchedOff) return [{ condition: null, line }];
  return /^(?:Disabled|Enabled)/.test(name) ? [{ condition: `${name} ${condition}`, line }] : [];
}

function assumptions(body: SyntaxNode[]): Skip[] {
  return descendants(body)
    .filter((node) => isCall(node) && ASSUMPTION.test(pathOf(node).join(".")))
    .map((call) => ({ condition: conditionOf(field(call, "name"), argumentsOf(call)[0]), line: call.line }));
}

function rowsIn(annotation: SyntaxNode, columns: string[]): Row[] {
  const args = descendants(argumentsOf(annotation));
  const list = args.find(({ type }) => type === "element_value_array_initializer");
  if (nameOf(annotation) === "ValueSource")
    return namedChildren(list).map((item) => rowOf([tokensOf([item])]));
  if (nameOf(annotation) !== "CsvSource") return [];
  const lines = (list?.children ?? args)
    .filter(isString)
    .flatMap((one) => stringValue(one).trim().split("\n"));
  const rows = lines.map((text) => text.split(",").map((cell) => [csvCell(cell, annotation.line)]));
  return rows.map((cells) => rowOf(cells, columns));
}

/** CSV cells have no types, and quotes only where they are needed. */
function csvCell(text: string, line: number): Token {
  return { kind: "string", text: text.trim().replace(/^(["'])(.*)\1$/, "$2"), line };
}
