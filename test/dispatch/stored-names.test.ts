import { expect, it, onTestFinished } from "vitest";
import { upkeepJob, upkeepJobSchema } from "../../src/engine/jobs.js";
import { commit } from "../../src/store/dispatches/commit.js";
import { loadDispatch } from "../../src/store/dispatches/queries.js";
import { keys } from "../../src/store/keys.js";
import { startTestRedis } from "../support/redis.js";
import { commanded, dispatchIn } from "./builders.js";

const dispatch = dispatchIn("stepping", commanded("workflow"));

function expectReleasedNames(stored: unknown) {
  expect(stored).toMatchObject({ course: { why: expect.any(String) }, wish: { split: false } });
  expect(stored).not.toHaveProperty("plan");
  expect(stored).not.toHaveProperty("requestedPlan");
}

it("Redis holds the plan and the requested plan under their released names", async () => {
  const server = await startTestRedis();
  onTestFinished(() => server.stop());
  const redis = server.client();
  const { id } = dispatch;
  const basis = { version: 0, dispatch: null };
  await commit(redis, {
    dispatchId: id,
    eventId: "one",
    basis,
    dispatch,
    history: [],
    writes: [],
    jobs: [],
    now: 1,
  });

  expectReleasedNames(JSON.parse((await redis.hget(keys.dispatch(id), "data"))!));
  expect((await loadDispatch(redis, id)).dispatch).toEqual(dispatch);
});

it("a queued job that holds a dispatch uses the released names too", () => {
  const task = {
    task: "tell" as const,
    decisionId: "one",
    at: 1,
    before: dispatch,
    after: dispatch,
    news: [],
  };
  const data = JSON.parse(JSON.stringify(upkeepJob("one", task).data));

  expectReleasedNames(data.before);
  expectReleasedNames(data.after);
  expect(upkeepJobSchema.parse(data)).toEqual(task);
});
