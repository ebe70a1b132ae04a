// Tells what a process did to a tree of files, from `lstat` alone. A process can set a file's mtime, but every change
// to its content, mode, owner, attributes or links sets its ctime. Nothing here opens a file or follows a link.
import {
  chmodSync,
  constants,
  lstatSync,
  mkdirSync,
  readdirSync,
  renameSync,
  statfsSync,
  type Stats,
  writeFileSync,
} from "node:fs";
import { setImmediate as nextTurn, setTimeout as sleep } from "node:timers/promises";
import { hasCode } from "../../common/errors.js";

/** ext4, XFS and Btrfs. Elsewhere, as on tmpfs, a write through `mmap` can leave the ctime as it was. */
const RELIABLE_FILE_SYSTEMS = new Set([0xef_53, 0x58_46_53_42, 0x91_23_68_3e]);
const CALLS_BETWEEN_PAUSES = 500;

/** A buffer where a name is not ASCII. Strings are quicker. */
type BytePath = string | Buffer;

export interface FileRecord extends Pick<Stats, "ino" | "ctimeMs" | "mode" | "uid" | "nlink"> {
  /** Set for a folder. Names are in Latin-1, one character for each byte, since they need not be valid UTF-8. */
  entries?: Map<string, FileRecord>;
}

/** The part of a recorded tree that is as it was. */
export interface IntactPart extends FileRecord {
  entries?: Map<string, IntactPart>;
  /** This folder has gained or lost an entry, or was itself changed. */
  isTouched?: boolean;
  /** Something at or below this folder is changed or gone. Additions do not count. */
  hasLosses?: boolean;
}

export function ctimeShowsEveryWrite(path: string): boolean {
  return process.platform === "linux" && RELIABLE_FILE_SYSTEMS.has(statfsSync(path).type);
}

export function pathBelow(folder: BytePath, ...names: string[]): BytePath {
  const rest = names.join("/");
  if (typeof folder === "string" && !/[\x80-\xff]/.test(rest)) return `${folder}/${rest}`;
  return Buffer.concat([Buffer.from(folder), Buffer.from(`/${rest}`, "latin1")]);
}

export function isLink({ mode }: FileRecord): boolean {
  return (mode & constants.S_IFMT) === constants.S_IFLNK;
}

let calls = 0;

/** Synchronous calls cost a fraction of the others' CPU time, so walks use them and pause for the event loop. */
function isPauseDue(): boolean {
  calls = (calls + 1) % CALLS_BETWEEN_PAUSES;
  return calls === 0;
}

function isSame(one: FileRecord, other: FileRecord): boolean {
  return one.ino === other.ino && one.ctimeMs === other.ctimeMs && one.mode === other.mode;
}

/** Pass `earlier` only if no file has been written in place since then: files in unchanged folders are not reread. */
export async function recordTree(path: BytePath, earlier?: FileRecord): Promise<FileRecord> {
  if (isPauseDue()) await nextTurn();
  const stats = lstatSync(path);
  const { ino, ctimeMs, mode, uid, nlink } = stats;
  const record = { ino, ctimeMs, mode, uid, nlink };
  if (!stats.isDirectory()) return record;
  const known = earlier && isSame(earlier, record) ? earlier.entries : undefined;
  const entries = new Map<string, FileRecord>();
  for (const name of known?.keys() ?? readdirSync(path, "latin1")) {
    const old = earlier?.entries?.get(name);
    // Moving one name of a hard-linked file changes the ctime under its other names too.
    const isCurrent = known && old && !old.entries && old.nlink === 1;
    entries.set(name, isCurrent ? old : await recordTree(pathBelow(path, name), old));
  }
  return { ...record, entries };
}

/** Waits for the file system's clock to tick, since a change within the tick of the last one gets the same ctime. */
export async function awaitClockTick(probe: string): Promise<void> {
  const now = (): number => {
    writeFileSync(probe, "tick");
    return lstatSync(probe).ctimeMs;
  };
  for (const start = now(); now() === start;) await sleep(1);
}

/** Null if nothing of the recorded tree is left. `keeps` can rule out intact entries too. Changes nothing. */
export async function intactPartOf(
  path: BytePath,
  record: FileRecord,
  keeps: (record: FileRecord) => boolean = () => true,
): Promise<IntactPart | null> {
  if (isPauseDue()) await nextTurn();
  const stats = keeps(record) ? lstatSync(path, { throwIfNoEntry: false }) : undefined;
  // The mode includes the type, so a link in a folder's place ends the descent.
  if (stats?.mode !== record.mode || stats.uid !== record.uid) return null;
  if (!record.entries) return isSame(stats, record) ? record : null;
  const entries = new Map<string, IntactPart>();
  let hasLosses = false;
  for (const [name, entry] of record.entries) {
    const part = await intactPartOf(pathBelow(path, name), entry, keeps);
    if (part) entries.set(name, part);
    hasLosses ||= !part || part.hasLosses === true;
  }
  if (hasLosses && entries.size === 0) return null;
  const isTouched = !isSame(stats, record) || entries.size < record.entries.size;
  return { ...record, entries, isTouched, hasLosses };
}

/**
 * Leaves only `part` at `path`. A touched folder may carry an ACL or other attributes that `lstat` does not show, so it
 * goes to `trash`, and its intact entries move to a new folder.
 */
export async function reduceTo(path: BytePath, part: IntactPart, trash: () => string): Promise<void> {
  if (part.isTouched) {
    const old = trash();
    move(path, old, part);
    chmodSync(old, 0o700);
    mkdirSync(path);
    for (const [name, entry] of part.entries ?? []) {
      if (isPauseDue()) await nextTurn();
      move(pathBelow(old, name), pathBelow(path, name), entry);
    }
  }
  const inside = [...(part.entries ?? [])].filter(([, entry]) => entry.entries);
  const isReadOnly = isReadOnlyFolder(part) && inside.some(([, entry]) => entry.isTouched);
  if (isReadOnly) chmodSync(path, 0o700);
  for (const [name, entry] of inside) await reduceTo(pathBelow(path, name), entry, trash);
  if (part.isTouched || isReadOnly) chmodSync(path, part.mode);
}

/** Only root can move a read-only folder, such as those in Go's module cache, without making it writable first. */
export function move(from: BytePath, to: BytePath, record: FileRecord): void {
  if (isReadOnlyFolder(record)) chmodSync(from, 0o700);
  renameSync(from, to);
  if (isReadOnlyFolder(record)) chmodSync(to, record.mode);
}

function isReadOnlyFolder({ entries, mode }: FileRecord): boolean {
  return entries !== undefined && (mode & constants.S_IWUSR) === 0;
}

export interface FileDifference {
  /** The path's names, from the root down. */
  names: string[];
  /** Missing for a new entry. */
  before?: FileRecord;
  /** Missing for a removed entry. */
  after?: FileRecord;
}

/** The topmost entries that differ. A folder that both records have is compared by its mode and its entries. */
export function* recordDifferences(
  before: FileRecord | undefined,
  after: FileRecord | undefined,
  names: string[] = [],
): Generator<FileDifference> {
  if (before?.entries && after?.entries && before.mode === after.mode) {
    for (const name of new Set([...before.entries.keys(), ...after.entries.keys()]))
      yield* recordDifferences(before.entries.get(name), after.entries.get(name), [...names, name]);
  } else if (!before || !after || !isSame(before, after)) yield { names, before, after };
}

export function entryAt(root: FileRecord, names: string[]): FileRecord | undefined {
  return names.reduce<FileRecord | undefined>((folder, name) => folder?.entries?.get(name), root);
}

/** Records a tree that a run has written to. Null if the run left a folder that cannot be listed. */
export async function recordIfReadable(path: BytePath, earlier?: FileRecord): Promise<FileRecord | null> {
  try {
    return await recordTree(path, earlier);
  } catch (error) {
    if (hasCode(error, "EACCES", "ENAMETOOLONG", "ENOENT")) return null;
    throw error;
  }
}
