import { readFileSync } from "node:fs";
import { readdir } from "node:fs/promises";
import { join } from "node:path";
import { expect, test } from "vitest";
import { PLATFORMS } from "../../src/platforms/registry.js";

const SRC = join(import.meta.dirname, "../../src");
const VENDORS = PLATFORMS.filter(({ section }) => section).map(({ name }) => name);

test("only the registry imports from a vendor's folder, and only that folder tests for its name", async () => {
  const files = (await readdir(SRC, { recursive: true })).filter((file) => /\.tsx?$/.test(file));
  const found = VENDORS.flatMap((vendor) => {
    const naming = new RegExp(`["'(][./]*(?:platforms/)?${vendor}(?:/[\\w/-]+\\.js)?["']`);
    return files
      .filter((file) => !file.startsWith(`platforms/${vendor}/`))
      .filter((file) => naming.test(readFileSync(join(SRC, file), "utf8")))
      .map((file) => `${vendor} in ${file}`);
  });
  expect(found).toEqual(VENDORS.map((vendor) => `${vendor} in platforms/registry.ts`));
});
