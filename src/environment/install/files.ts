// Moves an install's files out of the checkout that it ran in, and copies them into others.
import {
  chmod,
  mkdir,
  readdir,
  readFile,
  readlink,
  rename,
  rm,
  symlink,
  utimes,
  writeFile,
} from "node:fs/promises";
import { basename, dirname, join, relative } from "node:path";
import { pathToFileURL } from "node:url";
import { execa } from "execa";
import { z } from "zod";
import { hasCode } from "../../common/errors.js";
import type { Checkout } from "../../git/checkout/checkout.js";
import { nulSeparated } from "../../git/git.js";
import { realPath, statOf } from "../../sandbox/filesystem/paths.js";
import { clearPath, entriesOf, removeTree } from "../../sandbox/filesystem/scratch.js";
import { withEmptyHome } from "../empty-home.js";
import type { InstallTrace } from "./trace.js";

/** Where the install ran. */
export const originSchema = z.object({
  path: z.string(),
  home: z.string(),
  /** The snapshot's files and links that hold one of those paths. */
  mentions: z.array(z.string()),
});
type InstallOrigin = z.infer<typeof originSchema>;

/** Downloads that nothing uses once they are unpacked. */
const DOWNLOADS = [
  ".npm/_cacache",
  ".npm/_logs",
  ".cache/pip",
  ".cache/yarn",
  "Library/Caches/pip",
  "Library/Caches/Yarn",
];

/** `marker` is a unique part of both the checkout's path and its home's name. */
export async function takeFiles(
  { path, home, mirror }: Checkout,
  { written }: InstallTrace,
  marker: string,
  files: string,
): Promise<InstallOrigin> {
  await mkdir(join(files, "tree"));
  for (const output of written) await move(join(path, output), await clearPath(join(files, "tree"), output));
  for (const folder of DOWNLOADS.map((name) => join(home, name)))
    if (statOf(folder, ".") && realPath(folder) === folder) await removeTree(folder);
  await move(home, join(files, "home"));

  const options = { cwd: files, env: { LC_ALL: "C" }, cancelSignal: mirror.signal };
  await execa("chmod", ["-R", "u+rX", "."], options);
  const links = await execa("find", [".", "-type", "l", "-lname", `*${marker}*`, "-print0"], options);
  // Python corrects the path in a compiled module when it loads one.
  const search = ["-rlF", "--null", "--devices=skip", "--exclude=*.pyc", "--", marker, "."];
  const texts = await execa("grep", search, { ...options, reject: false });
  // grep exits with 1 if nothing matches.
  if (texts.exitCode !== 0 && texts.exitCode !== 1)
    throw new Error(`Could not search the install's files: ${texts.stderr || texts.code}`);
  return { path, home, mentions: [links, texts].flatMap(({ stdout }) => nulSeparated(stdout)) };
}

/** A path inside a binary file can be replaced only by one that is no longer. */
export function fits(origin: InstallOrigin, checkout: Checkout): boolean {
  return (["path", "home"] as const).every(
    (part) => Buffer.byteLength(realPath(checkout[part])) <= Buffer.byteLength(origin[part]),
  );
}

/** Shares no file with the snapshot that a run could write through, and follows no link in the checkout or its home. */
export async function copyFiles(
  { files, trace, origin }: { files: string; trace: InstallTrace; origin: InstallOrigin },
  checkout: Checkout,
): Promise<void> {
  const { path, home, mirror } = checkout;
  const copy = `${path}.installed`;
  await removeTree(copy);
  try {
    // One copy of both folders keeps the hard links between them, as from pnpm's store.
    const reflink = process.platform === "linux" ? ["--reflink=auto"] : [];
    await execa("cp", ["-a", ...reflink, files, copy], { cancelSignal: mirror.signal });
    const replacements = replacementsFor(origin, realPath(path), realPath(home));
    for (const file of origin.mentions) await relocate(join(copy, file), replacements);
    for (const removed of trace.removed) await clearPath(path, removed);
    for (const output of trace.written) await move(join(copy, "tree", output), await clearPath(path, output));
    await withEmptyHome(home, async () => {
      for (const name of await readdir(join(copy, "home")))
        await move(join(copy, "home", name), join(home, name));
    });
  } finally {
    await removeTree(copy);
  }
}

type Replacement = [from: string, to: string];

function replacementsFor(origin: InstallOrigin, path: string, home: string): Replacement[] {
  const absolute: Replacement[] = [
    [origin.path, path],
    [origin.home, home],
  ];
  return [
    ...absolute.map(([from, to]): Replacement => [pathToFileURL(from).href, pathToFileURL(to).href]),
    ...absolute,
    // Yarn's Plug'n'Play names its cache in the home by a relative path.
    [relative(origin.path, origin.home), relative(path, home)],
  ];
}

async function relocate(file: string, replacements: Replacement[]): Promise<void> {
  const stats = statOf(file, ".");
  if (!stats) throw new Error(`The install's snapshot lacks ${file}.`);
  const bytes = await (stats.isSymbolicLink() ? readlink(file, "buffer") : readFile(file));
  const isBinary = bytes.includes(0);
  let text = bytes.toString("latin1");
  for (const pair of replacements) {
    const [from = "", to = ""] = pair.map((path) => Buffer.from(path).toString("latin1"));
    // Extra slashes keep the offsets in a binary file, and name the same place.
    const padded = isBinary ? to.replace("/", "/".repeat(1 + Math.max(0, from.length - to.length))) : to;
    if (!isBinary || padded.length === from.length) text = text.replaceAll(from, () => padded);
  }
  // The file is replaced, since it may be a hard link or read-only.
  const folder = dirname(file);
  await chmod(folder, (statOf(folder, ".")?.mode ?? 0) | 0o700);
  await rm(file);
  if (stats.isSymbolicLink()) return symlink(Buffer.from(text, "latin1"), file);
  await writeFile(file, text, { encoding: "latin1", mode: stats.mode });
  if (!file.endsWith(".py")) await utimes(file, stats.atime, stats.mtime);
  else await removeCompiled(file);
}

/** A compiled module holds the old path among its constants. */
async function removeCompiled(source: string): Promise<void> {
  const cache = join(dirname(source), "__pycache__");
  const names = statOf(cache, ".")?.isDirectory() ? await entriesOf(cache) : [];
  for (const name of names)
    if (name.startsWith(`${basename(source, ".py")}.`)) await removeTree(join(cache, name));
}

async function move(from: string, to: string): Promise<void> {
  const stats = statOf(from, ".");
  // Moving a folder writes to it.
  if (stats?.isDirectory()) await chmod(from, stats.mode | 0o700);
  await rename(from, to).catch((error: unknown) => {
    if (!hasCode(error, "EXDEV")) throw error;
    return execa("mv", [from, to]);
  });
}
