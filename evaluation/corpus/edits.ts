import { execFileSync } from "node:child_process";
import { mkdirSync, readFileSync, renameSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";

/** Changes the files under `root`. */
export type Edit = (root: string) => void;

export function write(path: string, text: string): Edit {
  return (root) => writeFileSync(makeRoomFor(root, path), dedent(text));
}

export function append(path: string, text: string): Edit {
  return rewrite(path, (old) => `${old}\n${dedent(text)}`);
}

export function prepend(path: string, text: string): Edit {
  return rewrite(path, (old) => `${dedent(text)}\n${old}`);
}

/** Refuses text that is absent or ambiguous, so that no case quietly stops being what it says. */
export function replace(path: string, from: string, to: string): Edit {
  return rewrite(path, (old) => {
    const parts = old.split(from);
    if (parts.length !== 2)
      throw new Error(`${path} holds ${JSON.stringify(from)} ${parts.length - 1} times.`);
    return parts.join(to);
  });
}

export function replaceAll(path: string, from: string, to: string): Edit {
  return rewrite(path, (old) => {
    if (!old.includes(from)) throw new Error(`${path} does not hold ${JSON.stringify(from)}.`);
    return old.replaceAll(from, to);
  });
}

export function remove(path: string): Edit {
  return (root) => rmSync(join(root, path));
}

export function move(from: string, to: string): Edit {
  return (root) => renameSync(join(root, from), makeRoomFor(root, to));
}

export function symlink(path: string, target: string): Edit {
  return (root) => symlinkSync(target, makeRoomFor(root, path));
}

/** A submodule that was never checked out. */
export function submodule(path: string): Edit {
  return (root) => {
    mkdirSync(join(root, path), { recursive: true });
    write(".gitmodules", `[submodule "${path}"]\n\tpath = ${path}\n\turl = ../elsewhere.git\n`)(root);
    const entry = `160000,${"1".repeat(40)},${path}`;
    execFileSync("git", ["update-index", "--add", "--cacheinfo", entry], {
      cwd: root,
      env: { PATH: process.env.PATH },
    });
  };
}

export function inside(folder: string, ...edits: Edit[]): Edit {
  return (root) => {
    for (const edit of edits) edit(join(root, folder));
  };
}

export function together(...edits: Edit[]): Edit {
  return inside(".", ...edits);
}

export function lines(count: number, line: (index: number) => string): string {
  return Array.from({ length: count }, (_, index) => `${line(index)}\n`).join("");
}

function rewrite(path: string, change: (old: string) => string): Edit {
  return (root) => writeFileSync(join(root, path), change(readFileSync(join(root, path), "utf8")));
}

function makeRoomFor(root: string, path: string): string {
  const file = join(root, path);
  mkdirSync(dirname(file), { recursive: true });
  return file;
}

/** Text that starts with a line break loses its first line's indentation throughout. All text ends a line. */
function dedent(text: string): string {
  const indentation = /^\n */.exec(text)?.[0];
  const flush = indentation ? text.replaceAll(indentation, "\n").slice(1) : text;
  return `${flush.trimEnd()}\n`;
}
