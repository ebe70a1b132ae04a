import { z } from "zod";
import type { PullEvent } from "../tracker.js";
import { isOurBranch } from "./names.js";

/** The stored form of a `PullEvent`. */
export const pullPayloadSchema = z.object({
  action: z.literal("pull"),
  names: z.array(z.string()),
  offered: z.object({ repo: z.string(), number: z.number() }).optional(),
  mergeOnly: z.literal(true).optional(),
  forHostQueue: z.literal(true).optional(),
});
type PullEventPayload = z.infer<typeof pullPayloadSchema>;

/** For someone else's pull request. Its branch is left out, because anyone can name a fork's branch like ours. */
export function foreignPullPayload(repo: string, number: number, isOffered: boolean): PullEventPayload {
  return { action: "pull", names: [`${repo}#${number}`], ...(isOffered && { offered: { repo, number } }) };
}

/** For a check that has ended on these branches. Only a failure on one of ours can start a round. */
export function checkResultPayload(
  repo: string,
  branches: string[],
  hasFailed: boolean,
): PullEventPayload | null {
  if (branches.length === 0) return null;
  const names = branches.map((branch) => `${repo}:${branch}`);
  return { action: "pull", names, ...(!(hasFailed && branches.some(isOurBranch)) && { mergeOnly: true }) };
}

/** `rename` puts a repo's name in the config in place of the host's. */
export async function pullEventOf(
  { names: given, offered, mergeOnly, forHostQueue }: Omit<PullEventPayload, "action">,
  rename: (name: string) => Promise<string>,
): Promise<PullEvent> {
  const names: string[] = [];
  for (const name of given) names.push(await rename(name));
  const repo = names[0]?.split("#")[0];
  return {
    kind: "pull",
    names,
    ...(offered && repo && { offered: { ...offered, repo } }),
    ...(mergeOnly && { mergeOnly }),
    ...(forHostQueue && { forHostQueue }),
  };
}
