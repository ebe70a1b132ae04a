import { posix } from "node:path";
import picomatch from "picomatch";

const LONGEST_PATTERN = 200;
const MOST_PATTERNS = 200;

/** The files under `cwd` that these paths, globs or simple expressions name, as runners read them. */
export function selected(patterns: string[], cwd: string, paths: string[]): string[] {
  const matchers = patterns.slice(0, MOST_PATTERNS).flatMap(alternatives).map(matcherFor);
  return under(cwd, paths).filter((path) => {
    const relative = cwd === "." ? path : path.slice(cwd.length + 1);
    return matchers.some((matches) => matches(relative));
  });
}

export function under(cwd: string, paths: string[]): string[] {
  return cwd === "." ? paths : paths.filter((path) => path.startsWith(`${cwd}/`));
}

function alternatives(pattern: string): string[] {
  const text = pattern.slice(0, LONGEST_PATTERN);
  if (/[{(]/.test(text)) return [text];
  return text.split(/[,|]/).flatMap((each) => each.trim() || []);
}

function matcherFor(pattern: string): (path: string) => boolean {
  const glob = posix
    .normalize(
      pattern
        .replace("<rootDir>", ".")
        .replace(/\.\.\.$/, "**")
        .replace(/^\.\*|^\^|\$$|\\/g, ""),
    )
    .replace(/^\/|\/$/g, "");
  if (glob === ".") return () => true;
  if (!/[*?{[]/.test(glob))
    return (path) =>
      /^[\w-]+$/.test(glob) && !pattern.includes("/")
        ? path.includes(glob)
        : `/${path}`.includes(`/${glob}`) || path.endsWith(glob);
  // Many wildcards, or repeated groups, would make matching slow. Such a pattern counts by its fixed start.
  if ((glob.match(/\*+/g) ?? []).length > 4 || /[+*]\(|\)[+*]/.test(glob))
    return (path) => path.startsWith(glob.split(/[*?{[(+]/)[0] ?? "");
  return picomatch([glob, `**/${glob}`, `${glob}/**`], { dot: true });
}
