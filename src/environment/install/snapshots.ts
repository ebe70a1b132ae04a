// One repo's snapshots, kept in its mirror, where no run can see them.
import { randomUUID } from "node:crypto";
import { existsSync, utimesSync } from "node:fs";
import { mkdir, readFile, rename, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { execa } from "execa";
import { z } from "zod";
import { hasCode } from "../../common/errors.js";
import { statOf } from "../../sandbox/filesystem/paths.js";
import { discardTree, entriesOf, isIdle, removeTree } from "../../sandbox/filesystem/scratch.js";
import { sizeOf } from "../package-cache.js";
import { originSchema } from "./files.js";
import { traceSchema } from "./trace.js";

const MOST_SNAPSHOTS = 20;
const MOST_BYTES = 10 * 1024 ** 3;
/** A snapshot that was chosen this recently may be about to be copied. */
const IN_USE_MS = 10 * 60 * 1000;
const RECORD = "snapshot.json";

const recordSchema = z.object({
  commit: z.string(),
  trace: traceSchema,
  origin: originSchema,
  bytes: z.number(),
});
type SnapshotRecord = z.infer<typeof recordSchema>;

export interface Snapshot extends SnapshotRecord {
  id: string;
  /** Holds `tree/` and `home/`. */
  files: string;
}

export class Snapshots {
  private readonly directory: string;

  constructor(
    mirrorPath: string,
    private readonly mostBytes = MOST_BYTES,
  ) {
    this.directory = join(mirrorPath, "installs");
  }

  /** The most recently used one with this key that `accepts` agrees to. */
  async find(key: string, accepts: (snapshot: Snapshot) => Promise<boolean>): Promise<Snapshot | null> {
    for (const id of (await this.ids()).filter((name) => name.startsWith(`${key}.`))) {
      const snapshot = await this.read(id);
      if (!snapshot || !(await accepts(snapshot)) || !existsSync(snapshot.files)) continue;
      utimesSync(join(this.directory, id), new Date(), new Date());
      return snapshot;
    }
    return null;
  }

  /** `fill` puts the files into a draft, which is renamed once it is whole. */
  async add(key: string, fill: (files: string) => Promise<Omit<SnapshotRecord, "bytes">>): Promise<Snapshot> {
    const id = `${key}.${randomUUID()}`;
    const draft = join(this.directory, `draft-${id}`);
    await mkdir(join(draft, "files"), { recursive: true, mode: 0o700 });
    try {
      const record = { ...(await fill(join(draft, "files"))), bytes: await sizeOf([draft]) };
      await writeFile(join(draft, RECORD), JSON.stringify(record));
      // Otherwise a power cut could leave a snapshot of empty files.
      await execa("sync", process.platform === "linux" ? ["-f", draft] : []);
      await rename(draft, join(this.directory, id));
      await this.prune(Infinity);
      return { ...record, id, files: join(this.directory, id, "files") };
    } finally {
      await removeTree(draft);
    }
  }

  /** Removes what has been unused for `idleMs`, and the least recently used beyond the limits. */
  async prune(idleMs: number): Promise<void> {
    let [count, bytes] = [0, 0];
    for (const id of await this.ids()) {
      const path = join(this.directory, id);
      const snapshot = await this.read(id);
      count += snapshot ? 1 : 0;
      bytes += snapshot?.bytes ?? 0;
      // The newest stays whatever its size, or a large repo would install for every checkout.
      const isExcess = !snapshot || count > MOST_SNAPSHOTS || (count > 1 && bytes > this.mostBytes);
      if (isIdle(path, Math.max(IN_USE_MS, isExcess ? 0 : idleMs))) await discardTree(path);
    }
  }

  /** Most recently used first. */
  private async ids(): Promise<string[]> {
    const usedAt = (id: string): number => statOf(this.directory, id)?.mtimeMs ?? 0;
    return (await entriesOf(this.directory)).toSorted((one, other) => usedAt(other) - usedAt(one));
  }

  /** Null for a draft, a record that is damaged or in another version's format, or what a removal has left. */
  private async read(id: string): Promise<Snapshot | null> {
    if (/^(?:draft|discarded)-/.test(id)) return null;
    try {
      const record = recordSchema.parse(JSON.parse(await readFile(join(this.directory, id, RECORD), "utf8")));
      return { ...record, id, files: join(this.directory, id, "files") };
    } catch (error) {
      if (hasCode(error, "ENOENT") || error instanceof SyntaxError || error instanceof z.ZodError)
        return null;
      throw error;
    }
  }
}
