import { join } from "node:path";
import { expect, test } from "vitest";
import { readTextFile } from "../../src/config/text-file.js";
import { issueTextOf } from "../../src/operator/local-issues.js";
import { folderWith, loadWith, refusalOf } from "./folder.js";

const BASE =
  "github: { token: a-token-for-this-test }\nrepos: { Acme/api: {} }\nagents: { one: { kind: claude } }\n";
const load = (yaml: string) => loadWith({ "countersign.yaml": yaml });

test("a schedule and a channel may spell a repo in another letter case", async () => {
  const { schedules } = await load(`${BASE}
schedules: { tidy: { cron: "0 9 * * *", tracker: github, repo: acme/API, title: Tidy } }
notify: [{ kind: slack, url: "https://chat.example/hook", repos: ACME/api }]`);
  expect(schedules.tidy?.repo).toBe("Acme/api");
});

test.each([
  [
    "one label in two tiers",
    `${BASE}tiers: { small: { labels: Size/S }, large: { labels: "size: s" } }`,
    /label of small too/,
  ],
  ["a no-break space after a key", `${BASE}server:\n  port:\u00a01`, /Line 5 has a no-break space/],
  ["indenting with no-break spaces", `${BASE}server:\n\u00a0\u00a0port: 1`, /Line 5 has a no-break space/],
  ["a pasted code fence", `\`\`\`yaml\n${BASE}\`\`\`\n`, /:1: .*Remove the lines that start with ```/],
])("%s is named as the cause", async (_, yaml, message) => {
  expect(await refusalOf(load(yaml))).toMatch(message);
});

test("a task that was piped from a terminal program loses its colours", () => {
  expect(issueTextOf("\u001b[31m# Totals fail\u001b[0m\0\r\nAt cart.ts\r\n")).toEqual({
    title: "Totals fail",
    description: "# Totals fail\nAt cart.ts",
  });
});

const read = async (bytes: Buffer) => readTextFile(join(await folderWith({ saved: bytes }), "saved"));

test.each([
  ["UTF-8", Buffer.from("café 🙂\r\n")],
  ["UTF-8 with a byte order mark", Buffer.from("\ufeffcafé 🙂\r\n")],
  ["UTF-16LE", Buffer.from("\ufeffcafé 🙂\r\n", "utf16le")],
  ["UTF-16BE", Buffer.from("\ufeffcafé 🙂\r", "utf16le").swap16()],
])("a file saved as %s is read", async (_, bytes) => {
  expect(await read(bytes)).toBe("café 🙂\n");
});

test("a file in a legacy encoding is refused, and a replacement character in UTF-8 is not", async () => {
  expect(await refusalOf(read(Buffer.from("café", "latin1")))).toMatch(/is not UTF-8 text/);
  expect(await read(Buffer.from("caf\ufffd"))).toBe("caf\ufffd");
});
