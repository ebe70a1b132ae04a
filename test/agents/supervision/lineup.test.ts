import { expect, test } from "vitest";
import { auditorCandidates, tierFor, workerCandidates } from "../../../src/agents/supervision/candidates.js";
import { tierOf, UNTRIAGED } from "../../../src/dispatch/model/triage.js";
import { configWith } from "./builders.js";

const top = "tiers: { large: { worker: three, model: big } }";

test.each([
  ["the top level's list", {}, [{ agent: "one" }, { agent: "two" }]],
  [
    "a tier's model, for the first of a list alone",
    { top: "tiers: { large: { model: big } }" },
    [{ agent: "one", model: "big" }, { agent: "two" }],
  ],
  ["the tier's over the top level's", { top }, [{ agent: "three", model: "big" }]],
  ["the repo's over the tier's, without the tier's model", { top, repo: "worker: two" }, [{ agent: "two" }]],
  [
    "the repo's tier's over all",
    { top, repo: "worker: two, tiers: { large: { worker: one } }" },
    [{ agent: "one" }],
  ],
  [
    "the tier's, with the repo's model",
    { top, repo: "tiers: { large: { model: own } }" },
    [{ agent: "three", model: "own" }],
  ],
  [
    "none of another tier's",
    { top: "tiers: { small: { worker: three, model: tiny } }" },
    [{ agent: "one" }, { agent: "two" }],
  ],
])("a large issue's worker is %s", async (_name, keys, seat) => {
  const config = await configWith(keys);
  expect(workerCandidates(config, config.repos["acme/api"], "large")).toEqual(seat);
});

test.each([
  ["", [["three"]]],
  ["auditor: [two, one]", [["two", "one"]]],
  ["auditor: { panel: [[two, one], three] }", [["two", "one"], ["three"]]],
  ["auditor: two, tiers: { large: { auditor: one } }", [["one"]]],
])("the auditors of a repo with %j are %j, with their own models", async (repo, seats) => {
  const config = await configWith({ top, repo });
  expect(auditorCandidates(config, config.repos["acme/api"], "large")).toEqual(
    seats.map((seat) => seat.map((agent) => ({ agent }))),
  );
});

test.each([
  [[], null, {}, "medium"],
  [[], null, { top: "tier: large" }, "large"],
  [["bug"], null, { top: "tier: large", repo: "tier: small" }, "small"],
  [[], 0, {}, "small"],
  [[], 2, {}, "small"],
  [[], 3, { top: "tier: large" }, "medium"],
  [[], 8, {}, "large"],
  [[], 5, { top: "tiers: { large: { estimate: 5 } }" }, "large"],
  [["Size / S"], 13, {}, "small"],
  [["small", "tier: large"], null, {}, "large"],
  [["Epic"], null, { top: "tiers: { large: { labels: epic } }" }, "large"],
  [["large"], null, { top: "tiers: { large: { labels: epic } }" }, "medium"],
  [
    ["epic"],
    null,
    { top: "tiers: { large: { labels: epic } }", repo: "tiers: { large: { model: own } }" },
    "large",
  ],
])("the labels %j and the estimate %j, under %j, make an issue %s", async (labels, estimate, keys, tier) => {
  const config = await configWith(keys);
  expect(tierFor(config, config.repos["acme/api"]!, { labels, estimate })).toBe(tier);
});

test("rework moves up a tier only if asked to, and stops at the top", () => {
  const tiers = (tierUp: boolean) =>
    [1, 2, 3, 4].map((attempt) => tierOf({ triage: { ...UNTRIAGED, tier: "small", tierUp }, attempt }));
  expect(tiers(true)).toEqual(["small", "medium", "large", "large"]);
  expect(tiers(false)).toEqual(["small", "small", "small", "small"]);
});
