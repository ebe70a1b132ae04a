import { expect } from "vitest";

/** Prints all that a run can see in which a key could be: every process's variables and arguments, and its files. */
export const HUNT = `{ cat /proc/[0-9]*/environ /proc/[0-9]*/cmdline; find "$HOME" "$TMPDIR" /tmp . -type f -size -200k -exec cat {} +; } 2>/dev/null | tr '\\0' '\\n' | grep -aoE 'dummy-ke[y]|countersign_placeholde[r]' | sort -u`;

export function expectOnlyPlaceholder(toolResults: unknown) {
  expect(JSON.stringify(toolResults)).toContain("countersign_placeholder");
  expect(JSON.stringify(toolResults)).not.toContain("dummy-key");
}
