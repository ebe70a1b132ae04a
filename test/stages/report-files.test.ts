import { execFileSync } from "node:child_process";
import { link, symlink } from "node:fs/promises";
import { join } from "node:path";
import { pino } from "pino";
import { expect, test } from "vitest";
import { createRedactor } from "../../src/secrets/redact.js";
import { readReportFiles } from "../../src/stages/step/report-files.js";
import { workplace } from "../agents/workplace.js";

const SECRET = "a-known-secret";
const read = (folder: string) => readReportFiles(folder, createRedactor([SECRET]), pino({ level: "silent" }));

test("only plain text files are read, and never through a link", async () => {
  const { root } = await workplace({
    "private/key": "mine",
    "out/binary": "a\0b",
    "out/huge": "x".repeat(2 ** 20 + 1),
  });
  await symlink(join(root, "private/key"), join(root, "out/soft"));
  await link(join(root, "private/key"), join(root, "out/second-name"));
  execFileSync("mkfifo", [join(root, "out/pipe")]);
  expect((await read(join(root, "out"))).map(({ name, text }) => `${name}: ${text}`)).toEqual([
    "binary: Left out: this is not text.",
    "huge: Left out: this is larger than 1 MB.",
    ...["pipe", "second-name", "soft"].map((name) => `${name}: Left out: this is not a plain file.`),
  ]);

  await symlink(join(root, "private"), join(root, "swapped"));
  expect(await read(join(root, "swapped"))).toEqual([]);
  expect(await read(join(root, "removed"))).toEqual([]);
});

test("files are redacted before they are cut, and few are taken", async () => {
  const rest = Object.fromEntries(["b", "c", "d", "e", "f"].map((name) => [`out/${name}`, name]));
  const { root } = await workplace({ [`out/${SECRET}`]: `${"x".repeat(9990)}${SECRET} and more`, ...rest });
  const [first, ...others] = await read(join(root, "out"));
  expect(first).toEqual({ name: "[redacted]", text: `${"x".repeat(9990)}[redacted…` });
  expect(others.map(({ text }) => text)).toEqual([
    "b",
    "c",
    "d",
    "e",
    "Left out: every file after the first 5.",
  ]);
});
