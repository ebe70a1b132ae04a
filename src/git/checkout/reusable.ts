import { randomUUID } from "node:crypto";
import { mkdir } from "node:fs/promises";
import { join } from "node:path";
import { removeTree } from "../../sandbox/filesystem/scratch.js";
import { nulSeparated } from "../git.js";
import type { Mirror } from "../mirror/mirror.js";
import {
  type Checkout,
  type CheckoutOptions,
  copyIndex,
  createCheckout,
  type KeptFiles,
} from "./checkout.js";
import {
  awaitClockTick,
  ctimeShowsEveryWrite,
  recordDifferences,
  entryAt,
  type FileRecord,
  intactPartOf,
  isLink,
  move,
  pathBelow,
  recordIfReadable,
  recordTree,
  reduceTo,
} from "./file-records.js";

/** The files that `ensureLayer` added to the checkout and its home, such as an install's. */
interface Layer {
  id: string;
  /** The topmost new entries. */
  roots: { names: string[]; record: FileRecord }[];
}

type ReuseOptions = Omit<CheckoutOptions, "home"> & Pick<KeptFiles, "rehash">;

/**
 * Gives one clean checkout after another at the same path, rewriting only the files that differ. Before git runs there
 * again, all that a run added or changed is gone, `.git` included, and the layer is set aside.
 */
export class ReusableCheckout {
  /** Holds the index, the layer between its uses, and the trash. No run is given this folder. */
  private readonly store: string;
  /** The last checkout, as it was before anything ran in it. */
  private clean: { commit: string; record: FileRecord } | undefined;
  private layerInUse: Layer | undefined;
  private layerInStore: Layer | undefined;

  constructor(
    private readonly mirror: Mirror,
    private readonly directory: string,
  ) {
    this.store = `${directory}.store`;
  }

  /** Every process that ran in the previous checkout must have ended. */
  async checkOut({ rehash, ...options }: ReuseOptions): Promise<Checkout> {
    await mkdir(this.store, { recursive: true, mode: 0o700 });
    const index = join(this.store, "index");
    const kept = await this.clear(options);
    const checkout = await createCheckout(this.mirror, this.directory, options, kept && { index, rehash });
    const { usesLfs, usesSubmodules } = checkout.source;
    if (usesLfs || usesSubmodules || !ctimeShowsEveryWrite(this.directory)) return checkout;

    await copyIndex(join(checkout.path, ".git", "index"), index);
    const record = await recordTree(this.directory, kept);
    await this.awaitTick();
    this.clean = { commit: options.commit, record };
    return { ...checkout, ensureLayer: (id, fill) => this.ensureLayer(record, id, fill) };
  }

  /** Removes all but the intact files of the last commit. Returns their records, unless nothing is left. */
  private async clear({ commit, symlinks = true }: ReuseOptions): Promise<FileRecord | undefined> {
    const { clean, layerInUse } = this;
    // If this fails halfway, the next checkout starts from nothing.
    this.clean = this.layerInUse = undefined;
    const gitDir = clean && entryAt(clean.record, ["checkout", ".git"]);
    const keeps = (record: FileRecord): boolean => record !== gitDir && (symlinks || !isLink(record));
    const isReusable = clean && !(await this.attributesDiffer(clean.commit, commit));
    const intact = isReusable ? await intactPartOf(this.directory, clean.record, keeps) : null;
    if (!intact?.entries?.has("checkout")) {
      await removeTree(this.directory);
      return undefined;
    }

    const trash = join(this.store, "trash");
    await mkdir(trash, { recursive: true });
    const placeInTrash = (): string => join(trash, randomUUID());
    if (layerInUse) await this.storeLayer(layerInUse, intact, placeInTrash);
    await reduceTo(this.directory, intact, placeInTrash);
    await removeTree(trash);
    return intact;
  }

  /** Attributes change how git writes files, even those that both commits share. */
  private async attributesDiffer(from: string, to: string): Promise<boolean> {
    if (from === to) return false;
    const { stdout } = await this.mirror.git(["diff-tree", "-r", "-z", "--name-only", from, to]);
    return nulSeparated(stdout).some((path) => /(?:^|\/)\.gitattributes$/i.test(path));
  }

  /** Moves the layer out, without what runs added to it. A layer with a changed or missing file stays, to be removed. */
  private async storeLayer({ id, roots }: Layer, tree: FileRecord, trash: () => string): Promise<void> {
    // All is inspected before anything moves, since a move changes the ctime of hard links elsewhere.
    const intact: Layer["roots"] = [];
    for (const { names, record } of roots) {
      if (!entryAt(tree, names.slice(0, -1))?.entries) return;
      const part = await intactPartOf(pathBelow(this.directory, ...names), record);
      if (!part || part.hasLosses) return;
      intact.push({ names, record: part });
    }
    await removeTree(join(this.store, "layer"));
    await mkdir(join(this.store, "layer"));
    for (const [position, { names, record }] of intact.entries()) {
      move(pathBelow(this.directory, ...names), this.placeInStore(position), record);
      await reduceTo(this.placeInStore(position), record, trash);
    }
    this.layerInStore = { id, roots: intact };
  }

  private async ensureLayer(clean: FileRecord, id: string, fill: () => Promise<void>): Promise<void> {
    // Whatever has run here already could have planted links, or files that would pass for a part of the layer.
    const current = await recordIfReadable(this.directory, clean);
    if (!current || !recordDifferences(clean, current).next().done) return fill();

    const stored = this.layerInStore;
    this.layerInStore = undefined;
    const fits = (names: string[]): boolean =>
      entryAt(clean, names.slice(0, -1))?.entries !== undefined && !entryAt(clean, names);
    const roots =
      stored?.id === id && stored.roots.every(({ names }) => fits(names))
        ? await this.restoreLayer(stored)
        : await this.fillLayer(clean, fill);
    await this.awaitTick();
    this.layerInUse = roots && { id, roots };
  }

  private async restoreLayer({ roots }: Layer): Promise<Layer["roots"]> {
    for (const [position, { names, record }] of roots.entries())
      move(this.placeInStore(position), pathBelow(this.directory, ...names), record);
    const restored: Layer["roots"] = [];
    for (const { names, record } of roots)
      restored.push({ names, record: await recordTree(pathBelow(this.directory, ...names), record) });
    return restored;
  }

  /** Returns nothing if `fill` did more than add files, since moving files back in would not repeat that. */
  private async fillLayer(clean: FileRecord, fill: () => Promise<void>): Promise<Layer["roots"] | undefined> {
    await removeTree(join(this.store, "layer"));
    await fill();
    const filled = await recordIfReadable(this.directory);
    if (!filled) return undefined;
    const roots: Layer["roots"] = [];
    for (const { names, before, after } of recordDifferences(clean, filled)) {
      if (before || !after || names[1] === ".git") return undefined;
      roots.push({ names, record: after });
    }
    return roots;
  }

  private placeInStore(position: number): string {
    return join(this.store, "layer", String(position));
  }

  private awaitTick(): Promise<void> {
    return awaitClockTick(join(this.store, "clock"));
  }
}
