import { z } from "zod";
import { splitRepo } from "../forge/names.js";

export const userSchema = z.object({ id: z.number(), login: z.string() });
export type GiteaUser = z.infer<typeof userSchema>;

/** The first two arguments of the client's methods. */
export function ownerAndRepo(fullName: string): [owner: string, repo: string] {
  const { owner, repo } = splitRepo(fullName);
  return [encodeURIComponent(owner), encodeURIComponent(repo)];
}
