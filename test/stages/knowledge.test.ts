import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { Repository } from "../../src/git/repository.js";
import { passagesAt } from "../../src/stages/prompt/knowledge.js";
import { mostRelevant } from "../../src/stages/prompt/relevance.js";
import { createRemote } from "../stand-ins/git-remote.js";

const { signal } = new AbortController();

test("documents fall into bounded passages with their lines, leaving out what is binary, huge or not named", async () => {
  const dir = await mkdtemp(join(tmpdir(), "cs-knowledge-"));
  onTestFinished(() => rm(dir, { recursive: true, force: true }));
  const remote = await createRemote(join(dir, "remote.git"), {
    "docs/huge.md": "x".repeat(1_000_001),
    "docs/image.png": "PNG\0",
    "docs/long.md": "é".repeat(5000),
    "docs/money.md": "# Rounding\n\nRound once.\n\n# Tax\nAdd it last.\n",
    "notes.md": "Not named.",
  });
  const passages = await passagesAt(new Repository(remote.path, signal), "main", ["docs"]);
  expect(passages.map(({ source, text }) => [source, text.trim()])).toEqual([
    ["docs/long.md:1", `${"é".repeat(1199)}…`],
    ["docs/money.md:1", "# Rounding\n\nRound once."],
    ["docs/money.md:5", "# Tax\nAdd it last."],
  ]);
});

test("without globs git is not asked", async () => {
  expect(await passagesAt(new Repository("/no/such/repository", signal), "main", [])).toEqual([]);
});

test("the best matches come first, in any form of a word, and filler matches nothing", () => {
  const texts = ["The logo should be blue", "An invoice has no date", "invoiceTotal() was not rounded"];
  const items = texts.map((text) => ({ source: "a.md", text }));
  const query = "The totals of invoices should get rounding";
  expect(mostRelevant({ items, query, most: 5 })).toEqual([items[2], items[1]]);
  expect(mostRelevant({ items, query, most: 1 })).toEqual([items[2]]);
});
