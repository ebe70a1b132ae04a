import { rmSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { Logins } from "../../src/agents/access/logins.js";
import { until } from "../e2e/support/until.js";
import { put, read, scratch } from "../sandbox/runner-fixture.js";

const login = (token: string, more = {}) =>
  JSON.stringify({ api_key: null, tokens: { refresh_token: token, account_id: "mine", ...more } });

function setUp() {
  const file = put(join(scratch(), "auth.json"), login("token-0"));
  const known: string[] = [];
  const logins = new Logins((tokens) => known.push(...tokens));
  function run(use: (copy: string) => unknown, signal = new AbortController().signal) {
    const home = scratch();
    const loan = { file, home, path: ".cli/auth.json", warn: (text: string) => expect.fail(text) };
    return logins.withLogin(loan, async () => use(join(home, loan.path)), signal);
  }
  return { file, known, run, saved: () => JSON.parse(read(file)) };
}

test("runs that start together each get the token that the one before has refreshed", async () => {
  const { run, saved } = setUp();
  const refresh = (copy: string) => {
    const count = Number(JSON.parse(read(copy)).tokens.refresh_token.slice(6));
    put(copy, login(`token-${count + 1}`));
  };
  await Promise.all([run(refresh), run(refresh), run(refresh)]);
  expect(saved().tokens.refresh_token).toBe("token-3");
});

test("a refreshed token becomes a secret, and a common word in its place does not", async () => {
  const { run, known } = setUp();
  for (const token of ["function", "rt-4711-0815-4711-0815"]) await run((copy) => put(copy, login(token)));
  expect(new Set(known)).toEqual(new Set(["rt-4711-0815-4711-0815"]));
});

test("a refresh is saved while the run goes on, and if it then throws", async () => {
  const { run, saved } = setUp();
  const failing = run(async (copy) => {
    put(copy, login("token-1"));
    await until("the refresh to be saved", () => saved().tokens.refresh_token === "token-1");
    put(copy, login("token-2"));
    throw new Error("stopped");
  });
  await expect(failing).rejects.toThrow("stopped");
  expect(saved().tokens.refresh_token).toBe("token-2");
});

test.each([
  ["removes it", (copy: string) => rmSync(copy)],
  ["leaves half of it", (copy: string) => put(copy, login("token-1").slice(0, 40))],
  ["empties its token", (copy: string) => put(copy, login(""))],
  [
    "changes what is no token",
    (copy: string) => put(copy, login("token-0", { account_id: "theirs", url: "x" })),
  ],
  [
    "leads the service to another login",
    (copy: string) => {
      rmSync(dirname(copy), { recursive: true });
      symlinkSync(dirname(put(join(scratch(), "auth.json"), login("personal"))), dirname(copy));
    },
  ],
])("the operator's file stays as it is when a run %s", async (_what, meddle) => {
  const { run, file } = setUp();
  await run(meddle);
  expect(read(file)).toBe(login("token-0"));
});

test("a new sign-in during a run is not overwritten", async () => {
  const { run, file } = setUp();
  await run((copy) => [put(file, login("signed-in")), put(copy, login("token-1"))]);
  expect(read(file)).toBe(login("signed-in"));
});

test("a run that is stopped while it waits for its turn ends at once", async () => {
  const { run } = setUp();
  const stop = new AbortController();
  await run(async () => {
    const waiting = run(() => expect.fail("It ran."), stop.signal);
    stop.abort(new Error("stopped"));
    await expect(waiting).rejects.toThrow("stopped");
  });
});
