import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { type Ticker, withTicker } from "../../src/cli/output/ticker.js";

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

const lasts = (ms: number) => () => vi.advanceTimersByTimeAsync(ms);

async function written(isTTY: boolean, use: (ticker: Ticker) => Promise<unknown>, environment = {}) {
  const writes: string[] = [];
  const stream = { isTTY, write: (text: string) => writes.push(text) };
  await withTicker({ cwd: ".", environment, stdout: stream, stderr: stream }, async ({ ticker, stdout }) => {
    await use(ticker);
    stdout.write("result\n");
  });
  return writes;
}

test.each([true, false])("quick work prints nothing (terminal: %s)", async (isTTY) => {
  expect(await written(isTTY, ({ track }) => track("the setup", lasts(1900)))).toEqual(["result\n"]);
});

test("a terminal's line ticks each second, and is erased before the result", async () => {
  expect(await written(true, ({ track }) => track("the\u001b\nsetup", lasts(3000)))).toEqual([
    "\r\u001b[KIn progress: the setup (2s)",
    "\r\u001b[KIn progress: the setup (3s)",
    "\r\u001b[K",
    "result\n",
  ]);
});

test.each([
  [false, {}],
  [true, { TERM: "dumb" }],
])(
  "a pipe or a dumb terminal gets a line twice a minute, between the parts too",
  async (isTTY, environment) => {
    const audit = ({ track, trackOverall }: Ticker) =>
      trackOverall("the audit", async () => {
        await track("the setup", lasts(40_000));
        await lasts(30_000)();
      });
    expect((await written(isTTY, audit, environment)).join("")).toMatch(
      /^In progress: the setup \(2s\)\nIn progress: the setup \(32s\)\nIn progress: the audit \(1m 2s\)\nresult\n$/,
    );
  },
);
