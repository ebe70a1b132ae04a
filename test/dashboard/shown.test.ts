import { expect, test } from "vitest";
import type { ChangedFile } from "../../src/audit/change/change.js";
import { diffToStore } from "../../src/audit/change/diff.js";
import { instructionOf, warningFor } from "../../src/dashboard/dispatch/instructions.js";
import { patchLines } from "../../src/dashboard/dispatch/patch-lines.js";
import { formatDuration, webAddress } from "../../src/dashboard/format.js";
import { createRedactor } from "../../src/secrets/redact.js";

const SECRET = "a-secret-of-the-config";
const redact = createRedactor([SECRET]);

function file(path: string, text: string): ChangedFile {
  const hunks = [{ text, added: [{ number: 1, text }], removed: [] }];
  return { path, status: "added", type: "file", identity: "", opaque: false, hunks };
}

test("a kept diff is bounded, says where it was cut, and holds no part of a secret", () => {
  const straddling = `${"x ".repeat(14_995)}${SECRET} and much more after it`;
  const large = Array.from({ length: 400 }, (_, index) => file(`${index}.txt`, straddling));
  const { files, moreFiles } = diffToStore([file("small.txt", `-${SECRET}`), ...large], redact);
  expect(files[0]).toMatchObject({ patch: "-[redacted]", cut: false });
  expect(files.slice(1).every(({ cut }) => cut)).toBe(true);
  const kept = files.map(({ patch }) => patch).join("");
  expect([kept.length, kept.includes("a-sec"), files.length, moreFiles]).toEqual([150_000, false, 300, 101]);
});

test("of a refused change, only names and sizes are kept", () => {
  expect(diffToStore([file("key.txt", "+key")], null).files).toMatchObject([
    { patch: "", cut: true, added: 1 },
  ]);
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

test("a duration keeps its second unit", () => {
  const seconds = [0, 0.3, 0.97, 59, 92, 120, 5400, 36 * 3600];
  expect(seconds.map((count) => formatDuration(count * 1000)).join()).toBe(
    "0s,0.3s,1s,59s,1m 32s,2m,1h 30m,1d 12h",
  );
});

test("a verb in the reply box is a command, unless it may answer a question", () => {
  const approval = { state: "waiting", reason: "approval_needed" } as const;
  const question = { state: "waiting", reason: "question" } as const;
  for (const typed of [" /countersign approve\n", "Approve.", "@acme-bot approve"])
    expect(instructionOf(typed, approval)).toEqual({ verb: "approve", text: "" });
  expect(instructionOf("status", question)).toEqual({ verb: "reply", text: "status" });
  expect(instructionOf("/countersign aprove", approval).verb).toBe("unknown");
});

test("whatever turns a request down asks first", () => {
  for (const reason of ["approval_needed", "permission_needed", "plan_approval"] as const) {
    const ask = (verb) => warningFor({ verb, text: "Why?" }, { state: "waiting", reason });
    expect([ask("reply"), ask("retry")]).toEqual(Array(2).fill(expect.stringContaining("turns down")));
    expect(ask("approve")).toBeUndefined();
  }
});
