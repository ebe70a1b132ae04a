import { threadId } from "node:worker_threads";
import { expect, test } from "vitest";
import { OverLimitError, Threads } from "../../src/common/threads.js";
import type * as tasks from "./threads.fixture.js";

const threads = new Threads<typeof tasks>(new URL("./threads.fixture.js", import.meta.url), 64);
const patient = { limitMs: 60_000 };

test("a task runs on another thread, and its error comes back as it is", async () => {
  expect(await threads.run("thread", undefined, patient)).not.toBe(threadId);
  await expect(threads.run("fail", "no such file", patient)).rejects.toEqual(new Error("no such file"));
});

test("a task that runs out of time, memory or stack is stopped, and the next one runs", async () => {
  await expect(threads.run("recurse", 0, patient)).rejects.toBeInstanceOf(OverLimitError);
  await expect(threads.run("hoard", undefined, patient)).rejects.toThrow("needed too much memory");
  await expect(threads.run("spin", undefined, { limitMs: 200 })).rejects.toThrow("took more than 0.2 s");
  expect(await threads.run("thread", undefined, patient)).toBeTypeOf("number");
});

test("a slow task holds up no other", async () => {
  const stop = new AbortController();
  const slow = threads.run("spin", undefined, { limitMs: 600_000, signal: stop.signal });
  expect(await threads.run("thread", undefined, patient)).toBeTypeOf("number");
  stop.abort("done");
  await expect(slow).rejects.toBe("done");
});

test("an abort ends the tasks that run and those that wait", async () => {
  const stop = new AbortController();
  const options = { limitMs: 600_000, signal: stop.signal };
  const tasks = Array.from({ length: 6 }, () => threads.run("spin", undefined, options));
  await new Promise((resolve) => setImmediate(resolve));
  stop.abort("superseded");
  expect(await Promise.allSettled(tasks)).toEqual(
    Array(6).fill({ status: "rejected", reason: "superseded" }),
  );
  expect(await threads.run("thread", undefined, patient)).toBeTypeOf("number");
});
