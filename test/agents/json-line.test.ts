import { expect, test } from "vitest";
import { z } from "zod";
import { parseJsonLine } from "../../src/agents/cli/json-line.js";

const schema = z.object({ content: z.unknown() });

test("a long text is read whatever it holds, and a flood of values is not", () => {
  const content = '"{},'.repeat(200_000);
  expect(parseJsonLine(schema, JSON.stringify({ content }))).toEqual({ content });
  expect(parseJsonLine(schema, `{"content":[${"{},".repeat(200_000)}{}]}`)).toBeUndefined();
});
