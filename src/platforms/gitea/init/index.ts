import type { Platform } from "../../platform.js";
import type { GiteaConfig } from "../config.js";

export interface GiteaFlags {
  gitea?: string;
}

export const giteaInit: NonNullable<Platform<GiteaConfig, GiteaFlags>["init"]> = {
  flags: [{ flags: "--gitea <url>", description: "the repo's Gitea or Forgejo server (default: none)" }],
  examples: ["--gitea https://git.example.com --public-url https://bot.example.com"],
  ask: async (interview, target) => (await import("./questions.js")).askGitea(interview, target),
  hostname: ({ url }) => new URL(url).hostname,
  askToAdd: async (interview, target) => (await import("./questions.js")).askToAdd(interview, target),
};
