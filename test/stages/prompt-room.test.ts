import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { Readable } from "node:stream";
import { expect, test } from "vitest";
import { PromptLimiter } from "../../src/agents/prompt/limiter.js";
import type { PromptVariables } from "../../src/config/prompts.js";
import { scratch } from "../sandbox/runner-fixture.js";

const SHORT = { description: "a", comments: "b", guidance: "", gaps: "" } as PromptVariables;

function newRoom() {
  const folder = join(scratch(), "prompt");
  return { folder, room: new PromptLimiter(folder) };
}

function fileNamedIn(text: string) {
  return readFileSync(/Read all of \w+ in (\S+)/.exec(text)![1]!, "utf8");
}

test("what fits stays as it is, and needs no file", async () => {
  const { folder, room } = newRoom();
  expect(await room.variables(SHORT)).toEqual(SHORT);
  expect(await room.diff(Readable.from([Buffer.from("+a\n")]))).toEqual({ text: "+a\n" });
  expect(await room.prompt(["a\n", "", "b"])).toBe("a\n\nb");
  expect([room.readable, readdirSync(folder)]).toEqual([[], []]);
});

test("of 1,000 comments the latest are shown whole, and all are in a read-only file", async () => {
  const { folder, room } = newRoom();
  const all = Array.from(
    { length: 1000 },
    (_, n) => `<comment author="a">\n${n} ${"x".repeat(1000)}\n</comment>`,
  );
  const { comments } = await room.variables({ ...SHORT, comments: all.join("\n\n") });
  expect(comments.slice(comments.indexOf("\n\n") + 2)).toBe(all.slice(-38).join("\n\n"));
  expect(fileNamedIn(comments)).toBe(all.join("\n\n"));
  expect([room.readable, statSync(join(folder, "comments.md")).mode & 0o222]).toEqual([[folder], 0]);
});

test.each(["description", "comments", "guidance", "gaps"] as const)(
  "%s of any length is capped",
  async (name) => {
    const text = "x".repeat(1_000_000);
    const capped = (await newRoom().room.variables({ ...SHORT, [name]: text }))[name];
    expect(capped.length).toBeLessThan(41_000);
    expect(fileNamedIn(capped)).toBe(text);
  },
);

test("the longest parts of a prompt give way, and no more of them than must", async () => {
  const [longest, long] = ["a".repeat(300_000), "b".repeat(150_000)];
  const prompt = await newRoom().room.prompt([long, longest, "End with a verdict."]);
  expect(prompt.length).toBeLessThan(200_000);
  expect([prompt.startsWith(long), prompt.endsWith("```\n\nEnd with a verdict.")]).toEqual([true, true]);
  expect(fileNamedIn(prompt)).toBe(longest);
});

test("a prompt of very many short parts is capped too", async () => {
  const parts = Array.from({ length: 500 }, () => "a".repeat(1000));
  const prompt = await newRoom().room.prompt(parts);
  expect(prompt.length).toBeLessThan(1000);
  expect(fileNamedIn(prompt)).toBe(parts.join("\n\n"));
});
