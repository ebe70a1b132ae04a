import { literalsOf } from "./body.js";
import type { Row } from "./definition.js";
import { type Likeness, unpairedRows, valuesByLine } from "./comparer.js";
import { type Defined, groupBy } from "./test-files.js";
import { showsSameValues } from "./titles.js";

/** A test, or one case of it, that only one side runs. */
export interface Entry {
  name: string;
  definition: Defined | null;
  /** The case, where it is known which row of the table it is. */
  row: Row | null;
}

export interface Gone extends Entry {
  /** False where the base's own version of it is known not to pass on the changed code. */
  stillPasses: boolean;
  /** The rows that its table no longer has. */
  missingRows: Row[];
}

/** Bounds the comparisons of one test with others. What is not matched by then counts as lost. */
const MOST_CANDIDATES = 200;

/** Pairs each test that went with a new one that stands for it. Returns the rest of both. */
export function settle<G extends Gone, A extends Entry>(
  gone: G[],
  arrived: A[],
  likeness: Likeness,
): { lost: G[]; spare: A[] } {
  const spare = new Set(arrived);
  let lost = gone;
  const pair = (keyOf: (entry: Entry) => string | null, fits: (before: G, after: A) => boolean): void => {
    const waiting = groupBy([...spare].reverse(), (entry) => keyOf(entry) ?? "");
    lost = lost.filter((before) => {
      const key = keyOf(before);
      const group = (key === null ? undefined : waiting.get(key)) ?? [];
      const match = group.slice(-MOST_CANDIDATES).findLast((after) => fits(before, after));
      if (!match) return true;
      group.splice(group.lastIndexOf(match), 1);
      return !spare.delete(match);
    });
  };
  const sameCase = caseMatcher(likeness);
  const shape = ({ definition }: Entry): string | null =>
    definition && `body ${likeness.shapeOf(definition)}`;
  const sameBody = (before: Entry, after: Entry): boolean =>
    !!before.definition && !!after.definition && likeness.sameBody(before.definition, after.definition);

  // Where several tests share a name, the one that kept its body is the one that moved.
  pair(
    ({ name }) => name,
    (before, after) => sameBody(before, after) && sameCase(before, after),
  );
  pair(
    ({ name }) => name,
    (before, after) => before.row === null || sameCase(before, after),
  );
  pair(({ definition }) => definition?.name ?? null, sameCase);
  pair(shape, (before, after) => sameBody(before, after) && sameCase(before, after));
  pair(
    ({ name }) => withoutOutcome(name),
    (before) => !before.definition?.rows?.length,
  );

  const heirs = [
    ...groupBy([...spare], ({ definition }) => `${definition?.path}:${definition?.line}`).values(),
  ];
  lost = lost.filter((before) => {
    const heir = heirOf(before, heirs.slice(0, MOST_CANDIDATES), spare, likeness);
    return !(heir && spare.delete(heir));
  });
  return { lost, spare: [...spare] };
}

/** Whether two entries of what is the same test are also the same case of it. */
function caseMatcher(likeness: Likeness): (before: Entry, after: Entry) => boolean {
  const verdicts = new Map<Row[], Map<Row[] | null, boolean>>();
  return (before, after) => {
    if (before.row) return after.row !== null && unpairedRows([before.row], [after.row]).gone.length === 0;
    const [rows = null, others = null] = [before.definition?.rows, after.definition?.rows];
    if (rows === null) return true;
    if (suffixOf(before) === suffixOf(after)) return true;
    if (rows.length === 0) return likeness.keepsAllRows || isRetitled(before, after);
    const known = verdicts.get(rows) ?? new Map<Row[] | null, boolean>();
    const kept = known.get(others) ?? unpairedRows(rows, others ?? []).gone.length === 0;
    verdicts.set(rows, known.set(others, kept));
    return kept;
  };
}

/** Where the table cannot be read, only the values in a case's name say which row it is. */
function isRetitled(before: Entry, after: Entry): boolean {
  if (!before.definition || !after.definition) return false;
  return showsSameValues(
    { template: before.definition.name, name: before.name },
    { template: after.definition.name, name: after.name },
  );
}

function suffixOf({ name, definition }: Entry): string {
  return name.replace(definition?.name ?? "", "");
}

/** A case's name without its position and its last value, where other values are left to tell it by. */
function withoutOutcome(name: string): string | null {
  const unnumbered = name.replace(/#\d+|\[\d+\](?= )|(?<=\))\[\d+\]|(?<=[[-][a-z_]{1,30})\d+(?=[\]-])/g, "#");
  const start = unnumbered.indexOf("[");
  const cut = Math.max(unnumbered.lastIndexOf("-"), unnumbered.lastIndexOf(", "));
  if (start >= 0 && cut > start) return unnumbered.slice(0, cut).replace(/-$/, "");
  const numbers = [...unnumbered.matchAll(/-?\d+(?:\.\d+)?/g)];
  if (numbers.length > 1) return unnumbered.slice(0, numbers.at(-1)?.index);
  return unnumbered === name ? null : unnumbered;
}

/** A new case that carries on a test which was folded into a table or split up. */
function heirOf<A extends Entry>(
  before: Gone,
  groups: A[][],
  spare: Set<A>,
  likeness: Likeness,
): A | undefined {
  const { definition } = before;
  if (!definition || !before.stillPasses || definition.rows?.length === 0) return undefined;
  const rows = before.row ? [before.row] : before.missingRows;
  const values = [...valuesByLine(definition.body), ...rows.map(({ cells }) => literalsOf(cells))];
  const related = groups.filter(([first]) =>
    first?.definition ? likeness.sameSubject(definition, first.definition) : values.length > 0,
  );
  const holds = (group: A[], line: string[]): boolean => likeness.holds(group[0]?.definition ?? null, line);
  if (!values.every((line) => related.some((group) => holds(group, line)))) return undefined;
  // Without values to go by, only the names it uses tell a test's heirs from new tests that merely resemble it.
  const heirs =
    values.length > 0
      ? related.filter((group) => values.some((line) => holds(group, line)))
      : related.filter(([first]) => first?.definition && likeness.usesAll(definition, first.definition));
  return heirs.flat().find((entry) => spare.has(entry));
}
