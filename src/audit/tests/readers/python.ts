import { countEach } from "../../collections.js";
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
  tokensOf,
} from "../../syntax/tree.js";
import { wordOf } from "../body.js";
import {
  conditionOf,
  type Definition,
  FILE_SCOPE,
  inSuite,
  listResolver,
  positionOf,
  type Row,
  rowsOf,
  type Skip,
  skipCalls,
  type TestScope,
  withSkips,
} from "../definition.js";

const SKIP_MARK = /(?:^@|\b(?:mark|unittest)\.)(skip|skipif|skipIf|skipUnless|xfail|expectedFailure)$/;
const SKIP_CALL = /^(?:pytest\.(?:skip|xfail)|self\.skipTest|(?:unittest\.)?SkipTest)$/;
const SET_UP = /^(?:setUp|setUpClass|setUpModule|setup_method|setup_class|setup_module)$/;
const CALLED_BY_RUNNER = /^(?:_|set_?up|tear_?down|async|pytest_|assert)/i;

type IsMisnamedTest = (name: string, body: SyntaxNode[]) => boolean;

/** Also reads what pytest would not collect. In a test file, a function that asserts and is never called is a test. */
export function readIntendedPython(tree: SyntaxTree, isTestFile: boolean): Definition[] {
  const uses = countEach(tokensOf([tree.root]).map(wordOf));
  const asserts = (body: SyntaxNode[]): boolean =>
    tokensOf(body).some((token) => /^(?:assert|raises$)/.test(wordOf(token)));
  return readPython(
    tree,
    (name, body) => isTestFile && uses.get(name) === 1 && !CALLED_BY_RUNNER.test(name) && asserts(body),
  );
}

/** With `isMisnamedTest`, every class is searched, whatever its name. */
export function readPython({ root }: SyntaxTree, isMisnamedTest?: IsMisnamedTest): Definition[] {
  const resolve = listResolver(root);
  const inherited = new Set(root.children.map(undecorated).flatMap(basesOf));
  const aliases = new Map(root.children.map((one) => [assignedName(one), one]));

  const tableOf = (decorator: SyntaxNode): Row[][] => {
    if (pathOf(decorator).at(-1) !== "parametrize") return [];
    const args = argumentsOf(decorator);
    const columns = descendants(args.slice(0, 1)).filter(isString).map(stringValue).join(",").split(",");
    const names = columns.map((name) => name.trim());
    return [rowsOf(resolve(args[1]), names)];
  };

  const decorated = (scope: TestScope, decorators: SyntaxNode[]): TestScope => {
    const skips = decorators.flatMap((decorator) => {
      const alias = aliases.get(pathOf(decorator).join("."));
      return alias
        ? marksIn(alias).map((skip) => ({ ...skip, line: decorator.line }))
        : marksIn(decorator, "@");
    });
    const tables = decorators.flatMap(tableOf);
    return { ...withSkips(scope, skips), rows: tables.length > 0 ? tables.flat() : scope.rows };
  };

  const read = (statements: SyntaxNode[], outer: TestScope): Definition[] => {
    const scope = withSkips(outer, statements.flatMap(sharedSkips));
    return statements.flatMap((statement): Definition[] => {
      const node = undecorated(statement);
      const decorators = statement.children.filter(({ type }) => type === "decorator").flatMap(namedChildren);
      const [name, body] = [field(node, "name")?.text ?? "", bodyOf(node)];
      if (node.type === "class_definition") {
        const collected = name.startsWith("Test") || basesOf(node).length > 0 || inherited.has(name);
        const inner = inSuite(decorated(scope, decorators), name);
        return collected || isMisnamedTest ? read(body, inner) : [];
      }
      if (node.type !== "function_definition" || decorators.some((one) => pathOf(one).includes("fixture")))
        return [];
      // A method of any other class may belong to a fake, and be called by the product.
      const inTestClass = scope.suites.every((suite) => suite.includes("Test"));
      if (!name.startsWith("test") && !(inTestClass && isMisnamedTest?.(name, body))) return [];
      return [
        { ...withSkips(decorated(scope, decorators), skipsIn(body)), ...positionOf(statement), name, body },
      ];
    });
  };
  return read(root.children, FILE_SCOPE);
}

function undecorated(statement: SyntaxNode): SyntaxNode {
  return field(statement, "definition") ?? statement;
}

function assignedName({ children }: SyntaxNode): string | undefined {
  return field(children[0], "left")?.text;
}

/** Without the docstring. */
function bodyOf(definition: SyntaxNode): SyntaxNode[] {
  const body = namedChildren(field(definition, "body"));
  return body[0]?.children[0]?.type === "string" ? body.slice(1) : body;
}

function basesOf(definition: SyntaxNode): string[] {
  const bases = namedChildren(field(definition, "superclasses"));
  return bases.map((base) => pathOf(base).at(-1) ?? "").filter((name) => name !== "object");
}

/** The skips that a statement of a module or class puts on all of its tests. */
function sharedSkips(statement: SyntaxNode): Skip[] {
  if (assignedName(statement) === "pytestmark") return marksIn(statement);
  if (assignedName(statement) === "__test__" && field(statement.children[0], "right")?.type === "false")
    return [{ condition: null, line: statement.line }];
  const node = undecorated(statement);
  return node.type.endsWith("_definition") && !SET_UP.test(field(node, "name")?.text ?? "")
    ? []
    : skipsIn([node]);
}

/** `prefix` is "@" for a decorator, where a bare `skip` is a mark too. */
function marksIn(node: SyntaxNode, prefix = "", onRow = false): Skip[] {
  const mark = SKIP_MARK.exec(prefix + pathOf(node).join("."))?.[1];
  if (!mark) {
    // A mark on one row of a table leaves the other rows running.
    const marksRow = onRow || field(node, "name")?.text === "marks";
    return node.children.flatMap((child) => marksIn(child, "", marksRow));
  }
  const [argument] = argumentsOf(node);
  const conditional = mark !== "skip" && argument !== undefined && argument.type !== "keyword_argument";
  return [{ condition: conditional || onRow ? `${mark} ${conditionOf(argument)}` : null, line: node.line }];
}

function skipsIn(body: SyntaxNode[]): Skip[] {
  const imports = descendants(body)
    .filter((node) => isCall(node) && pathOf(node).at(-1) === "importorskip")
    .map((call) => ({ condition: `no ${tokensOf(argumentsOf(call))[0]?.text}`, line: call.line }));
  const skips = (node: SyntaxNode): boolean => {
    const target = node.type === "raise_statement" ? node.children[1] : isCall(node) ? node : undefined;
    return SKIP_CALL.test(pathOf(target).join("."));
  };
  return [...skipCalls(body, skips), ...imports];
}
