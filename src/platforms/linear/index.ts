import type { Platform } from "../platform.js";
import { type LinearConfig, linearSection } from "./config.js";
import { INSTALL_GUIDE, installUrl } from "./init/install.js";
import { askLinear, askTeam, LINEAR_FLAGS, type LinearFlags } from "./init/questions.js";

export const linear: Platform<LinearConfig, LinearFlags> = {
  name: "linear",
  title: "Linear",
  hostsRepos: false,
  section: linearSection,
  nameAt: (url) => /\/issue\/(\w+-\d+)(?:[/?#]|$)/.exec(url)?.[1],
  connect: async (options) => ({ tracker: (await import("./connect.js")).createLinear(options) }),
  doctor: {
    diagnose: async (options) => (await import("./diagnose.js")).diagnoseLinear(options),
    webhookAdvice: ({ oauth }) =>
      oauth && `An admin must also install the app, at ${installUrl("CLIENT_ID")}\nSee ${INSTALL_GUIDE}.`,
  },
  init: { flags: LINEAR_FLAGS, examples: [], ask: askLinear, askToAdd: askTeam },
};
