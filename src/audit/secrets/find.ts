import { createScan } from "../../secrets/scan.js";
import { MARKER } from "../../secrets/secret.js";
import type { Change } from "../change/change.js";
import { lineFeedsIn } from "../change/patch.js";
import { notOnBase, secretsIn, secretsInNames } from "./added.js";
import { separateTestKeys, type TestKey } from "./test-keys.js";
import { windowsOfFiles } from "./windows.js";

interface AddedSecret {
  path: string;
  /** Null for a secret in the file's name. */
  line: number | null;
  /** Names the kind and never quotes the value. */
  what: string;
}

const BLANKED = `a secret, which the service has replaced by ${MARKER}`;

/** `refused` has the secrets that the change adds, and the markers left where others were blanked: one for each line. */
export async function findAddedSecrets(
  change: Change,
  known: string[],
): Promise<{ refused: AddedSecret[]; keys: TestKey[] }> {
  const scan = createScan(known);
  const markers = [...markersInNames(change), ...markersInHunks(change)];
  const secrets = [secretsInNames(change, scan)];
  for await (const window of windowsOfFiles(change.repo, change.files)) {
    const { file, firstLine, text } = window;
    secrets.push(secretsIn(window, scan));
    const marked = file.opaque ? text.indexOf(MARKER) : -1;
    if (marked !== -1)
      markers.push({ path: file.path, line: firstLine + lineFeedsIn(text, marked), what: BLANKED });
  }
  const { keys, refused } = separateTestKeys(await notOnBase(change, secrets.flat()));
  const all = [...markers, ...refused.map(({ file, line, what }) => ({ path: file.path, line, what }))];
  return { keys, refused: [...new Map(all.map((one) => [`${one.line} ${one.path}`, one])).values()] };
}

function markersInNames({ files }: Change): AddedSecret[] {
  return files
    .filter(({ status, path }) => status === "added" && path.includes(MARKER))
    .map(({ path }) => ({ path, line: null, what: BLANKED }));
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
