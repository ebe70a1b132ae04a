import { expect, test } from "vitest";
import { startRepo } from "./support/replayed-repo.js";
import { FIX_WITH_TEST, SHOP } from "./support/shop.js";

test("with no config, a tested fix is at best proven without an agent, and proven with one", async () => {
  const manifest = JSON.stringify({ name: "shop", scripts: { test: "node --test" } });
  const { agent, commit, replay } = await startRepo({ ...SHOP, "package.json": manifest }, []);
  await commit("Total an empty cart (#3)", FIX_WITH_TEST);
  const flags = ["--last", "1", "--json"];
  const mechanical = await replay(flags);
  expect(mechanical.report?.changes, mechanical.stderr).toMatchObject([
    { outcome: "unjudged", atBest: "proven", reasons: [], pull: 3 },
  ]);
  const { report } = await replay([...flags, "--agent", agent]);
  expect(report.changes).toMatchObject([{ outcome: "proven", reasons: [], spent: { usd: 0.5 } }]);
}, 180_000);
