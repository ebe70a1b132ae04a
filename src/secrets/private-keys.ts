// Keys in PEM, OpenSSH or PGP armour, however they are indented, quoted, joined or cut short.
import { type Match, REDACTED, type TextSpan } from "./secret.js";

const HEADER = /-----BEGIN ?[A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----/g;
/** A diff puts one more dash before a line that it removes. */
const FOOTER = /^-{5,6}END ?[A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----/;
const LONGEST_FOOTER = 60;
const LINES = /[A-Za-z0-9+/]{40}[A-Za-z0-9+/]*={0,2}/g;
/** The last line of a key may be short. */
const PIECES = /[A-Za-z0-9+/]{20}[A-Za-z0-9+/]*={0,2}/g;
/** Code that parses keys also contains the header, but no base64 follows it. */
const OPENS_WITH_LINE = /^(?:\\[rn]|\W){0,100}[A-Za-z0-9+/]{40}/;
/** Room between two lines of a key for armour headers, or for the code that joins them. */
const LONGEST_GAP = 1000;
/** Every OpenSSH key of one type has the same first line. */
const OPENSSH_START = "b3BlbnNzaC1rZXktdjE";
const LINE_START = 32;

export function findPrivateKeys(text: string): Match[] {
  return Array.from(text.matchAll(HEADER), ({ 0: header, index: start }): Match => {
    const from = start + header.length;
    // The next header has dashes too, so no text is read for two keys.
    const dashes = text.indexOf("-----", from);
    const rest = text.slice(from, dashes === -1 ? text.length : dashes);
    const lastLine = endOfLines(rest);
    const footer =
      rest.length - lastLine <= LONGEST_GAP
        ? FOOTER.exec(text.slice(from + rest.length, from + rest.length + LONGEST_FOOTER))?.[0]
        : undefined;
    const body = footer ? rest : rest.slice(0, lastLine);
    const end = from + body.length + (footer?.length ?? 0);

    // Other text between BEGIN and END stays visible, or a fake key could hide code from a reviewer.
    const plain = /^[\w\s+/=\\]*/.exec(rest)?.[0].length ?? 0;
    const pieces = Array.from(lastLine > 0 ? body.matchAll(PIECES) : [], ({ 0: piece, index }): TextSpan => [
      from + index,
      from + index + piece.length,
    ]);
    return {
      span: [start, end],
      parts: [[start, footer && plain === rest.length ? end : from + plain], ...pieces],
      isReal: () => (footer !== undefined || OPENS_WITH_LINE.test(body)) && hasKeyMaterial(body),
    };
  });
}

function hasKeyMaterial(body: string): boolean {
  return !body.includes("...") && keyLines(body).some((line) => new Set(line).size > 20);
}

function endOfLines(text: string): number {
  let end = 0;
  for (const { 0: line, index } of text.matchAll(LINES)) {
    if (index - end > LONGEST_GAP) break;
    end = index + line.length;
  }
  return end;
}

export function isKey(value: string): boolean {
  return value.startsWith("-----BEGIN");
}

/** The base64 lines that tell a key from others. They stay the same however it is indented or quoted. */
export function keyLines(text: string): string[] {
  const lines = text.replace(/\\[rn]/g, "\n").match(/[A-Za-z0-9+/]{40,100}/g) ?? [];
  return lines.filter((line) => !line.startsWith(OPENSSH_START) || line.length > 76);
}

/** Removes the lines of these keys, also where no armour is near. It takes one pass, however many keys there are. */
export function createKeyRedactor(keys: string[]): (text: string) => string {
  const starts = new Set(keys.flatMap(keyLines).map((line) => line.slice(0, LINE_START)));
  if (starts.size === 0) return (text) => text;
  return (text) =>
    text.replace(LINES, (run) => {
      // A diff's plus sign, or the letter of an escape, may come first.
      const lead = [0, 1, 2].find((at) => starts.has(run.slice(at, at + LINE_START)));
      return lead === undefined ? run : run.slice(0, lead) + REDACTED;
    });
}
