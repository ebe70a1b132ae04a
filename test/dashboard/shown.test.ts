import { expect, test } from "vitest";
import type { ChangedFile } from "../../src/audit/change.js";
import { keptDiff } from "../../src/audit/diff.js";
import { createRedactor } from "../../src/common/redact.js";
import { patchLines } from "../../src/dashboard/dispatch/patch-lines.js";
import { webAddress } from "../../src/dashboard/format.js";

const SECRET = "a-secret-of-the-config";
const redact = createRedactor([SECRET]);

function file(path: string, text: string): ChangedFile {
  const hunks = [{ text, added: [{ number: 1, text }], removed: [] }];
  return { path, status: "added", type: "file", identity: "", opaque: false, hunks };
}

test("a kept diff is bounded, says where it was cut, and holds no part of a secret", () => {
  const straddling = `${"x ".repeat(14_995)}${SECRET} and much more after it`;
  const large = Array.from({ length: 400 }, (_, index) => file(`${index}.txt`, straddling));
  const { files, moreFiles } = keptDiff([file("small.txt", `-${SECRET}`), ...large], redact);
  expect(files[0]).toMatchObject({ patch: "-[redacted]", cut: false });
  expect(files.slice(1).every(({ cut }) => cut)).toBe(true);
  const kept = files.map(({ patch }) => patch).join("");
  expect([kept.length, kept.includes("a-sec"), files.length, moreFiles]).toEqual([150_000, false, 300, 101]);
});

test("of a refused change, only names and sizes are kept", () => {
  expect(keptDiff([file("key.txt", "+key")], null).files).toMatchObject([{ patch: "", cut: true, added: 1 }]);
});

test("a patch's lines are numbered on the sides that have them", () => {
  const lines = patchLines("@@ -7,2 +9,2 @@\n same\n--- old\n+new\n\\ No newline at end of file");
  expect(lines.map(({ kind, before, after }) => [kind, before, after])).toEqual([
    ["note", undefined, undefined],
    ["context", 7, 9],
    ["removed", 8, undefined],
    ["added", undefined, 10],
    ["note", undefined, undefined],
  ]);
});

test("only http and https addresses become links", () => {
  expect(webAddress("HTTPS://example.com/a")).toBe("https://example.com/a");
  for (const address of [
    "javascript:alert(1)",
    " java\nscript:1",
    "data:text/html,x",
    "//example.com",
    "",
    null,
  ]) {
    expect(webAddress(address)).toBeNull();
  }
});
