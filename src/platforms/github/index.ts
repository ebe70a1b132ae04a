import { nameAt } from "../forge/names.js";
import type { Platform } from "../platform.js";
import { type GitHubConfig, gitHubSection } from "./config.js";
import { GITHUB_FLAGS, type GitHubFlags } from "./init/flags.js";

export const github: Platform<GitHubConfig, GitHubFlags> = {
  name: "github",
  title: "GitHub",
  hostsRepos: true,
  section: gitHubSection,
  nameAt,
  async connect(options) {
    const both = (await import("./connect.js")).createGitHub(options);
    return { tracker: both, host: both };
  },
  workflowGuard: {
    host: "GitHub",
    folder: ".github/workflows",
    refusal: /refusing to allow an? .* to create or update workflow/,
  },
  doctor: { diagnose: async (options) => (await import("./diagnose.js")).diagnoseGitHub(options) },
  init: {
    flags: GITHUB_FLAGS,
    examples: [
      "--github app --no-workflows --public-url https://bot.example.com",
      "--github token --public-url none",
    ],
    ask: async (interview, target) => (await import("./init/questions.js")).askGitHub(interview, target),
    hostname: ({ apiUrl }) => new URL(apiUrl).hostname.replace(/^api\./, ""),
    askToAdd: async () => ({
      finish: async () => ["The bot's GitHub App or token needs access to this repo too."],
    }),
  },
};
