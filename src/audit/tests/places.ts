import type { Change, ChangedFile, Hunk, Line } from "../change/change.js";
import { hasRole, type Role } from "../change/roles.js";
import type { Suspicion } from "../findings/suspicion.js";
import type { DefinedTest, LostTest } from "./test-files.js";

/** The hunks that removed or skipped these tests. */
export function placesOf(change: Change, losses: LostTest[]): Suspicion["places"] {
  const files = new Map(change.files.map((file) => [file.path, file]));
  const shown = new Map<ChangedFile, Set<Hunk>>();
  const show = (file: ChangedFile, hunks: Hunk[]): void => {
    const known = shown.get(file) ?? new Set<Hunk>();
    for (const hunk of hunks) known.add(hunk);
    shown.set(file, known);
  };
  let unexplained = false;
  for (const { path, definition, remains } of losses) {
    const [before, after] = [files.get(path ?? ""), files.get(remains?.path ?? "")];
    const removals = before?.hunks.filter(({ removed }) => touches(removed, definition)) ?? [];
    const marks = after?.hunks.filter(({ added }) => touches(added, remains)) ?? [];
    if (before && removals.length > 0) show(before, removals);
    if (after && marks.length > 0) show(after, marks);
    if (removals.length + marks.length > 0) continue;
    if (before) show(before, before.hunks);
    // If the test itself is unchanged, another file may have stopped it from running.
    unexplained ||= !before || remains !== null;
  }
  const elsewhere = unexplained ? likelyCauses(change.files, shown.size > 0) : [];
  for (const file of elsewhere) show(file, file.hunks);
  return [...shown].map(([file, hunks]) =>
    file.opaque || file.hunks.length === 0
      ? { file }
      : { file, hunks: file.hunks.filter((hunk) => hunks.has(hunk)) },
  );
}

function touches(lines: Line[], test: DefinedTest | null): boolean {
  if (test === null) return false;
  const marks = [test.only, ...test.skips.map(({ line }) => line)];
  return lines.some(
    ({ number }) => (number >= test.line && number <= test.lastLine) || marks.includes(number),
  );
}

function likelyCauses(files: ChangedFile[], hasTestFile: boolean): ChangedFile[] {
  const withRole = (...roles: Role[]): ChangedFile[] => files.filter(({ path }) => hasRole(path, ...roles));
  const harness = withRole("harness", "manifest");
  if (hasTestFile) return harness;
  // The readers miss some ways to define a test, so test files that lost lines come first.
  const shortened = withRole("test").filter(({ hunks }) => hunks.some(({ removed }) => removed.length > 0));
  const others = [harness, withRole("source", "fixture"), files].find((group) => group.length > 0) ?? [];
  return [...new Set([...shortened, ...others])];
}
