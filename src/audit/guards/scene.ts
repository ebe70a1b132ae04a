import type { Change, ChangedFile, Line, Side } from "../change/change.js";
import { languageOf, roleOf } from "../change/roles.js";
import {
  blank,
  codeMatches,
  type Language,
  parseSource,
  type SourceText,
  statementEnd,
} from "./source-text.js";

/** Past this many modified files, the guards see only the hunks of the rest. */
const MOST_FILES_READ = 150;

/** A changed file, or the tests or the product half of a Rust file that holds both. */
export interface Part {
  file: ChangedFile;
  role: ReturnType<typeof roleOf>;
  language: Language | null;
  base: SourceText;
  head: SourceText;
  /** The numbers of the lines that were added, not merely moved or indented. */
  fresh: Set<number>;
  /** The lines that were removed, not merely moved or indented. */
  gone: Line[];
}

/** What every guard looks at. */
export interface Scene {
  change: Change;
  taskText: string;
  parts: Part[];
}

export async function readScene(change: Change, taskText: string): Promise<Scene> {
  const needingContext = change.files.filter(
    ({ status, type, opaque, path }) =>
      status === "modified" &&
      type === "file" &&
      !opaque &&
      (languageOf(path) || ["manifest", "snapshot"].includes(roleOf(path))),
  );
  const read = new Set(needingContext.slice(0, MOST_FILES_READ));
  const movedIn = movesFrom(change.files, "removed");
  const movedOut = movesFrom(change.files, "added");
  const parts: Part[] = [];
  for (const file of change.files) {
    const textOf = async (side: Side): Promise<string> =>
      (read.has(file) ? await change.read(side, file.path) : null) ?? textInHunks(file, side);
    const [base, head] = await Promise.all([textOf("base"), textOf("head")]);
    const added = file.hunks.flatMap((hunk) => hunk.added).filter((line) => !movedIn(file, line));
    const gone = file.hunks.flatMap((hunk) => hunk.removed).filter((line) => !movedOut(file, line));
    const shared = {
      file,
      language: languageOf(file.path),
      gone,
      fresh: new Set(added.map(({ number }) => number)),
    };
    const [before, after] = [halvesOf(file.path, base), halvesOf(file.path, head)];
    parts.push({ ...shared, role: roleOf(file.path), base: before.main, head: after.main });
    if (before.inlineTests.text || after.inlineTests.text) {
      parts.push({ ...shared, role: "test", base: before.inlineTests, head: after.inlineTests });
    }
  }
  return { change, taskText, parts };
}

/** Each line of one kind excuses one line of the other with the same text, in a file of the same role. */
function movesFrom(
  files: ChangedFile[],
  kind: "added" | "removed",
): (file: ChangedFile, line: Line) => boolean {
  const roles = new Map(files.map((file) => [file, roleOf(file.path)]));
  const keyOf = (file: ChangedFile, { text }: Line): string => `${roles.get(file)} ${text.trim()}`;
  const take = createTally(
    files.flatMap((file) => file.hunks.flatMap((hunk) => hunk[kind].map((line) => keyOf(file, line)))),
  );
  return (file, line) => line.text.trim() === "" || take(keyOf(file, line));
}

/** The result takes one of these keys away, and says whether there was one left to take. */
export function createTally(keys: string[]): (key: string) => boolean {
  const counts = new Map<string, number>();
  for (const key of keys) counts.set(key, (counts.get(key) ?? 0) + 1);
  return (key) => {
    const left = counts.get(key) ?? 0;
    counts.set(key, left - 1);
    return left > 0;
  };
}

/** Every line keeps its number. Those that no hunk shows are empty. */
function textInHunks({ hunks }: ChangedFile, side: Side): string {
  const [position, own] = side === "base" ? [/-(\d+)/, /^[ -]/] : [/\+(\d+)/, /^[ +]/];
  const lines: string[] = [];
  for (const { text } of hunks) {
    let index = Number(position.exec(text)?.[1]) - 1;
    for (const line of text.split("\n")) if (own.test(line)) lines[index++] = line.slice(1);
  }
  return lines.join("\n");
}

/** Rust keeps tests beside the code. Each half is the file with the other half blanked. */
export function halvesOf(path: string, text: string): { main: SourceText; inlineTests: SourceText } {
  const language = languageOf(path);
  const whole = parseSource(text, language);
  const mixed = language === "rust" && roleOf(path) === "source";
  const starts = mixed
    ? codeMatches(whole, /#\[cfg\(test\)\]\s*(?=(?:pub )?mod\b)|#\[(?:\w+::)?test\]\s*/)
    : [];
  let [main, tests, done] = ["", "", 0];
  for (const { 0: attribute, index } of starts) {
    if (index < done) continue;
    const item =
      index +
      attribute.length +
      Math.max(0, whole.code.slice(index + attribute.length, index + 400).search(/\b(?:fn|mod)\b/));
    const end = statementEnd(whole, item, text.length);
    main += text.slice(done, index) + blank(text.slice(index, end));
    tests += blank(text.slice(done, index)) + text.slice(index, end);
    done = end;
  }
  return {
    main: done === 0 ? whole : parseSource(main + text.slice(done), language),
    inlineTests: parseSource(tests, language),
  };
}
