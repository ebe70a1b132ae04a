import { expect, test } from "vitest";
import { withTree } from "../../src/markdown/bounded.js";

test("a parse that ran out of time without having had a core is tried again", () => {
  let tries = 0;
  const paragraphs = withTree("a\n\n".repeat(20), ({ children }) => {
    tries += 1;
    // Time passes and nothing is computed, as on a machine that is busy with other things.
    if (tries === 1) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 60_000);
    return children.length;
  });
  expect([paragraphs, tries]).toEqual([20, 2]);
});
