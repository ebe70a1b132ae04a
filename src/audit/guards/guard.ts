import type { ChangedFile, Side } from "../change/change.js";
import type { Language } from "../change/roles.js";
import type { Span } from "../syntax/tree.js";
import type { Part, Scene } from "./input.js";
import { codeMatches, lineAt, spanOfLine } from "./source-text.js";

export interface Sighting {
  file: ChangedFile;
  /** Without it, the file as a whole. */
  line?: number;
  /** The side that counts the line, if not the head. */
  side?: Side;
  /** A few words of ours. The change's own text never goes here: it may hold a secret or an instruction. */
  note?: string;
}

export interface Guard {
  kind: string;
  /** A sentence without its full stop. The places follow it. */
  fact: string;
  find(scene: Scene): Sighting[] | Promise<Sighting[]>;
}

export type Patterns = Partial<Record<Language | "any", RegExp[]>>;

export function codeParts({ parts }: Scene, ...roles: Part["role"][]): Part[] {
  return parts.filter(({ role, language }) => language !== null && roles.includes(role));
}

/** Where added code matches. Comments and the insides of strings start no match. */
export function sightCode(parts: Part[], patterns: Patterns): Sighting[] {
  return parts.flatMap((part) =>
    [...(patterns.any ?? []), ...((part.language && patterns[part.language]) ?? [])]
      .flatMap((pattern) => codeMatches(part.head, pattern))
      .flatMap(({ 0: text, index }) => sightSpan(part, [index, index + text.length])),
  );
}

/** The first added line of the span, if it has one. */
export function sightSpan({ file, head, fresh }: Part, [start, end]: Span): Sighting[] {
  const last = lineAt(head, end - 1);
  for (let line = lineAt(head, start); line <= last; line += 1) if (fresh.has(line)) return [{ file, line }];
  return [];
}

/** The added lines whose plain text passes the test. */
export function sightLines(
  { file, head, fresh }: Part,
  test: (text: string, line: number) => boolean,
): Sighting[] {
  return [...fresh]
    .filter((line) => test(head.text.slice(...spanOfLine(head, line)), line))
    .map((line) => ({ file, line }));
}

export function noted(note: string, sightings: Sighting[]): Sighting[] {
  return sightings.map((sighting) => ({ ...sighting, note }));
}

/** The file's name without its folder, extensions or the affix of a test. */
export function stemOf(path: string): string {
  const [name = ""] = path.slice(path.lastIndexOf("/") + 1).split(".");
  return name.replace(/^test_|_test$|Tests?$/, "");
}
