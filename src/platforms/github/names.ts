import { z } from "zod";
import { type State, stateSchema } from "../../dispatch/model/states.js";
import { sameName } from "../forge/names.js";

export const userSchema = z.object({
  id: z.number(),
  login: z.string(),
  type: z.string().default("User"),
});
export type GitHubUser = z.infer<typeof userSchema>;

/** The repo's name in GitHub's own case, which may differ from the config's. */
export function repoAt(repositoryUrl: string): string {
  return repositoryUrl.split("/").slice(-2).join("/");
}

/** Takes a check run's conclusion or a commit status's state. */
export function isFailure(result: string | null): boolean {
  return result === "failure" || result === "error" || result === "timed_out";
}

export function stateLabelOf(state: State): string {
  return `countersign:${state}`;
}

export function isStateLabel(name: string): boolean {
  return stateSchema.options.some((state) => sameName(name, stateLabelOf(state)));
}
