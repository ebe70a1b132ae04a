import type { Change } from "../change.js";
import { lineFeedsIn } from "../patch.js";
import { type FileSecret, notOnBase, secretsIn } from "./added.js";
import { writtenBy } from "./passages.js";
import { createScan } from "../../secrets/scan.js";
import { MARKER } from "../../secrets/secret.js";

interface AddedSecret {
  path: string;
  line: number;
  /** Names the kind and never quotes the value. */
  what: string;
}

const BLANKED = `a secret, which the service has replaced by ${MARKER}`;

/** The secrets that the change adds, and the markers left where others were blanked. One for each line. */
export async function findAddedSecrets(change: Change, known: string[]): Promise<AddedSecret[]> {
  const scan = createScan(known);
  const markers = markersInHunks(change);
  const secrets: FileSecret[][] = [];
  for await (const passage of writtenBy(change)) {
    const { file, firstLine, text } = passage;
    secrets.push(secretsIn(passage, scan));
    const marked = file.opaque ? text.indexOf(MARKER) : -1;
    if (marked !== -1)
      markers.push({ path: file.path, line: firstLine + lineFeedsIn(text, marked), what: BLANKED });
  }
  const added = (await notOnBase(change, secrets.flat())).map(({ file, line, what }) => ({
    path: file.path,
    line,
    what,
  }));
  const all = [...markers, ...added];
  return [...new Map(all.map((secret) => [`${secret.line} ${secret.path}`, secret])).values()];
}

function markersInHunks(change: Change): AddedSecret[] {
  const removed = change.files.flatMap(({ hunks }) => hunks.flatMap((hunk) => hunk.removed));
  const old = new Set(removed.map(({ text }) => text.trim()));
  return change.files.flatMap(({ path, hunks }) =>
    hunks
      .flatMap(({ added }) => added)
      .filter(({ text }) => text.includes(MARKER) && !old.has(text.trim()))
      .map(({ number }) => ({ path, line: number, what: BLANKED })),
  );
}
