import { nameAt } from "../forge/names.js";
import type { Platform } from "../platform.js";
import { type GiteaConfig, giteaSection } from "./config.js";
import { type GiteaFlags, giteaInit } from "./init/index.js";

export const gitea: Platform<GiteaConfig, GiteaFlags> = {
  name: "gitea",
  title: "Gitea",
  hostsRepos: true,
  section: giteaSection,
  nameAt,
  connect: async (options) => (await import("./connect.js")).connectGitea(options),
  doctor: {
    diagnose: async (options) => (await import("./diagnose.js")).diagnoseGitea(options),
    webhookAdvice: () =>
      "Gitea sends webhooks to a private address only if `ALLOWED_HOST_LIST`, under `[webhook]` in its app.ini, allows it.",
  },
  init: giteaInit,
};
