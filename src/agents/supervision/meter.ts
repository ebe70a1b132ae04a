import type { Redis } from "ioredis";
import type { Logger } from "pino";
import type { Config } from "../../config/schema/settings.js";
import type { AgentFailure } from "../../dispatch/model/agent-run.js";
import type { Usage } from "../../dispatch/model/usage.js";
import { balanceOf, charge, type SpendTotals } from "../../store/capacity/ledger.js";
import { describeFullRedis } from "../../store/health.js";
import type { Agent, AgentResult } from "../agent.js";
import { costOf, overrunOf, usdLeft } from "./budgets.js";

/** A run that fails in one of these ways without reporting usage never reached a model. */
const FREE_FAILURES: AgentFailure["kind"][] = ["auth", "quota", "rate-limit", "outage", "lost-session"];
const NO_USAGE: Usage = { inputTokens: 0, cachedTokens: 0, outputTokens: 0, usd: 0 };
const AT_BUDGET: AgentResult = {
  ok: false,
  failure: { kind: "budget", summary: "was stopped at its budget", output: "" },
};

interface MeterDeps {
  config: Config;
  redis: Redis;
  dispatchId: string;
  log: Logger;
}

/** Charges each run as its usage comes in, so that a crash loses none, and stops the run at a budget. */
export function withMetering(agent: Agent, { config, redis, dispatchId, log }: MeterDeps): Agent {
  const prices = config.agents[agent.name]?.prices;

  return {
    name: agent.name,
    async run(request, signal) {
      const overrun = new AbortController();
      let charged: SpendTotals = { runs: 0, counted: 0, priced: 0, tokens: 0, usd: 0 };
      let latest: Usage | undefined;
      let charging: Promise<void> | undefined;

      async function chargeLatest(): Promise<void> {
        const tally = tallyOf(latest, latest ? costOf(latest, prices) : null, charged);
        const before = charged;
        charged = tally;
        const balance = await charge(redis, dispatchId, before, tally).catch((error: unknown) => {
          // A full Redis rejects the whole charge. After any other error, it may have been stored.
          if (describeFullRedis(error)) charged = before;
          throw error;
        });
        const over = overrunOf(config.budgets, balance);
        if (over) overrun.abort(new Error(over.detail));
      }

      /** One charge at a time, however fast the agent reports. */
      async function chargeUntilCurrent(): Promise<void> {
        try {
          for (let seen: Usage | undefined; seen !== latest;) {
            seen = latest;
            await chargeLatest();
          }
        } catch (error) {
          log.warn({ err: error }, "could not record an agent's usage");
        }
        charging = undefined;
      }

      /** If Redis is full, retries in the background, so that the agent's result is not delayed. */
      async function chargeFinal(): Promise<void> {
        try {
          await chargeLatest();
        } catch (error) {
          log.warn({ err: error }, "could not record an agent's usage");
          if (describeFullRedis(error))
            setTimeout(() => void chargeFinal(), config.limits.lease / 15).unref();
        }
      }

      // An earlier agent in this run may have spent the budget. Return before counting a run of unknown cost.
      const opening = await balanceOf(redis, dispatchId);
      if (overrunOf(config.budgets, opening)) return AT_BUDGET;
      const budgetUsd = usdLeft(config.budgets, opening);
      await chargeLatest();
      const onEvent: typeof request.onEvent = (event) => {
        request.onEvent?.(event);
        if (event.type !== "usage") return;
        latest = event.usage;
        charging ??= chargeUntilCurrent();
      };
      try {
        const result = await agent.run(
          { ...request, budgetUsd, onEvent },
          AbortSignal.any([signal, overrun.signal]),
        );
        const free = !result.ok && FREE_FAILURES.includes(result.failure.kind);
        latest = result.usage ?? latest ?? (free ? NO_USAGE : undefined);
        return result;
      } catch (error) {
        if (signal.aborted || !overrun.signal.aborted) throw error;
        return AT_BUDGET;
      } finally {
        await charging;
        await chargeFinal();
      }
    },
  };
}

/** Totals never decrease, so that an agent cannot lower its reported spending. */
function tallyOf(usage: Usage | undefined, usd: number | null, before: SpendTotals): SpendTotals {
  const tokens = usage ? usage.inputTokens + usage.cachedTokens + usage.outputTokens : 0;
  return {
    runs: 1,
    counted: usage ? 1 : 0,
    priced: usd === null ? before.priced : 1,
    tokens: Math.max(tokens, before.tokens),
    usd: Math.max(usd ?? 0, before.usd),
  };
}
