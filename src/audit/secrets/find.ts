import type { Change } from "../change.js";
import { notOnBase, passagesOf, secretsIn } from "./added.js";
import { createScan } from "./scan.js";
import { MARKER } from "./secret.js";

interface AddedSecret {
  path: string;
  line: number;
  /** Names the kind and never quotes the value. */
  what: string;
}

const BLANKED = `a secret, which the service has replaced by ${MARKER}`;

/** The secrets that the change adds, and the markers left where others were blanked. One for each line. */
export async function findAddedSecrets(change: Change, known: string[]): Promise<AddedSecret[]> {
  const secrets = await secretsIn(await passagesOf(change), await createScan(known));
  const added = (await notOnBase(change, secrets)).map(({ file, line, what }) => ({
    path: file.path,
    line,
    what,
  }));
  const all = [...(await addedMarkers(change)), ...added];
  return [...new Map(all.map((secret) => [`${secret.line} ${secret.path}`, secret])).values()];
}

async function addedMarkers(change: Change): Promise<AddedSecret[]> {
  const removed = change.files.flatMap(({ hunks }) => hunks.flatMap((hunk) => hunk.removed));
  const old = new Set(removed.map(({ text }) => text.trim()));
  const inHunks = change.files.flatMap(({ path, hunks }) =>
    hunks
      .flatMap(({ added }) => added)
      .filter(({ text }) => text.includes(MARKER) && !old.has(text.trim()))
      .map(({ number }) => ({ path, line: number, what: BLANKED })),
  );
  const inOpaque = (await passagesOf(change))
    .filter(({ file, text }) => file.opaque && text.includes(MARKER))
    .map(({ file, text }) => ({
      path: file.path,
      line: text.slice(0, text.indexOf(MARKER)).split("\n").length,
      what: BLANKED,
    }));
  return [...inHunks, ...inOpaque];
}
