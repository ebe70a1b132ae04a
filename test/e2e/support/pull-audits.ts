import { expect } from "vitest";
import type { PairedWorld } from "./pairings.js";
import { until } from "./until.js";

const WARM = { "greeting.txt": "hello, friend\n" };

/** Opens a person's pull request, and follows what the bot says about it. */
export async function offer(
  world: PairedWorld,
  given: Partial<Parameters<PairedWorld["host"]["openPullRequest"]>[0]>,
) {
  const pull = await world.host.openPullRequest({
    branch: "warm",
    files: WARM,
    title: "Warm it up",
    ...given,
  });
  const said = async () =>
    (await pull.conversation.comments()).filter(({ byBot }) => byBot).map(({ body }) => body);
  const comments = async () => (await said()).filter((body) => !body.startsWith("## Countersign"));
  let read = 0;
  return {
    pull,
    said,
    comment: (body: string, by?: "outsider") => pull.conversation.comment(body, by),
    unread: async () => (await comments()).slice(read),
    /** The next comment other than the status. */
    says: async (heading: string) => {
      const body = await until(heading, async () => (await comments())[read]);
      read += 1;
      expect(body).toContain(`## ${heading}`);
      return body;
    },
    shows: (text: string) => until(text, async () => (await said()).some((body) => body.includes(text))),
    hasStatus: (state: string) =>
      until(
        `the status ${state}`,
        async () => (await world.host.statuses(await pull.head())).at(-1)?.state === state,
      ),
  };
}
