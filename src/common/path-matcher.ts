import picomatch from "picomatch";

/** A glob starts at the repo's root, and covers what it names and everything below that. `!` marks an exception. */
export function pathMatcher(globs: readonly string[]): (path: string) => boolean {
  const wanted = globs.filter((glob) => !glob.startsWith("!"));
  const exceptions = globs.filter((glob) => glob.startsWith("!")).map((glob) => glob.slice(1));
  const isWanted = anyOf(wanted.length === 0 && exceptions.length > 0 ? ["**"] : wanted);
  const isException = anyOf(exceptions);
  return (path) => isWanted(path) && !isException(path);
}

function anyOf(globs: string[]): (path: string) => boolean {
  const rooted = globs.map((glob) => glob.replace(/^\.?\/|\/$/g, "")).filter((glob) => glob !== "");
  const matches = picomatch(
    rooted.flatMap((glob) => [glob, `${glob}/**`]),
    { dot: true, nocase: true },
  );
  // A wildcard does not match a line break, which a file name may hold.
  return (path) => matches(path.replace(/[\n\r\u2028\u2029]/g, "_"));
}
