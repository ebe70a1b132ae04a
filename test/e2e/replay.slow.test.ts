import { join } from "node:path";
import { expect, test } from "vitest";
import { startRepo } from "./support/replayed-repo.js";
import { FIX_WITH_TEST, SHOP, SHOP_CHECKS } from "./support/shop.js";

test("a model runs only with consent, a pass needs an auditor, and a later revert is shown", async () => {
  const { agent, git, commit, replay, configure, runs } = await startRepo(SHOP);
  await git("switch", "--quiet", "--create", "work");
  await commit("Start the sum at zero", FIX_WITH_TEST);
  await git("switch", "--quiet", "main");
  await git(
    "merge",
    "--quiet",
    "--no-ff",
    "-m",
    "Merge pull request #7 from a/work\n\nTotal an empty cart",
    "work",
  );
  const merge = await git("rev-parse", "HEAD");
  await git("revert", "--no-edit", "--mainline", "1", "HEAD");
  const revert = await git("rev-parse", "HEAD");
  const flags = await configure({
    repos: { shop: { checks: SHOP_CHECKS } },
    agents: { paid: { kind: "command", command: [agent] } },
    examiner: "paid",
  });
  const state = () => Promise.all([git("status", "--porcelain"), git("count-objects"), git("show-ref")]);
  const before = await state();

  const unasked = await replay([...flags, "--json"]);
  expect(unasked.stderr).toMatch(/2 changes takes about 4 agent runs[\s\S]*give --agent/);
  expect(unasked.report).toMatchObject({
    auditors: [],
    totals: { proven: { changes: 0 }, judged: { changes: 0 }, unjudged: { changes: 1, reverted: 1 } },
    changes: [
      { commit: revert, outcome: "held", revertedBy: null },
      { commit: merge, outcome: "unjudged", atBest: "judged", pull: 7, revertedBy: revert },
      { outcome: "not_audited", cause: "root_commit" },
    ],
  });
  const declined = await replay(flags, { answer: "n" });
  expect(declined.stdout).toMatch(
    /^at best judged +1 +1$[\s\S]*No auditor judged[\s\S]*Its authors wrote them/m,
  );
  expect(await runs()).toEqual([]);

  const { report } = await replay([...flags, "--json"], { answer: "y" });
  expect(report).toMatchObject({
    auditors: ["paid"],
    totals: {
      judged: { changes: 1, reverted: 1 },
      held: { changes: 1, reverted: 0 },
      not_audited: { changes: 1 },
    },
    spent: { usd: 1, tokens: 440, usdKnown: true },
  });
  expect((await runs()).at(-1).prompt).toMatch(/Total an empty cart[\s\S]*Start the sum at zero/);

  const again = await replay([...flags, "--json"]);
  expect(again.report.totals).toEqual(report.totals);
  expect(await runs()).toHaveLength(4);
  expect(await state()).toEqual(before);
}, 240_000);

test("what cannot be audited is counted apart, and an interrupted replay resumes with the same settings only", async () => {
  const { home, agent, git, commit, replay, runs } = await startRepo({
    "greeting.txt": "hello\n",
    "state.txt": "ok\n",
  });
  await commit("Add a list", { "list.txt": "a\n" });
  await commit("Break it", { "state.txt": "bad\n" });
  await commit("Break it in another way", { "state.txt": "worse\n" });
  await commit("Extend the list", { "list.txt": "a\nb\n" });
  await commit("Change nothing", {});
  await commit("Repair it", { "state.txt": "ok\n" });
  const flags = ["--json", "--check", "cat state.txt && grep -q ok state.txt"];

  function onProgress(text: string) {
    if (/\[2\/7\] \w+ Change nothing\n$/.test(text)) process.emit("SIGINT");
  }
  expect(await replay(flags, { onProgress })).toMatchObject({
    code: 1,
    stdout: "",
    stderr: expect.stringMatching(/No coding agent was found[\s\S]*Interrupted/),
  });
  const resumed = await replay(flags);
  expect(resumed.stderr.match(/.*from an earlier replay.*/g)).toEqual([expect.stringContaining("[1/7]")]);
  expect(resumed.report.changes.map(({ outcome, cause }) => cause ?? outcome)).toEqual([
    "unjudged",
    "empty",
    "base_broken",
    "base_broken",
    "failed",
    "unjudged",
    "root_commit",
  ]);

  expect((await replay(["--last", "1", "--check", "true"])).stderr).not.toContain("earlier replay");
  const told = await replay([...flags, "--last", "1", "--agent", agent]);
  expect(told.report.changes).toMatchObject([{ outcome: "judged" }]);
  expect((await runs()).map(({ role }) => role)).toEqual(["examiner", "auditor"]);

  const shallow = join(home, "shallow");
  await git("clone", "--quiet", "--depth", "1", `file://${join(home, "shop")}`, shallow);
  expect((await replay(flags, { cwd: shallow })).report.changes).toMatchObject([{ cause: "shallow_clone" }]);
}, 240_000);
