import type { Platform } from "../platform.js";
import { createLocal } from "./connect.js";

export const local: Platform = {
  name: "local",
  title: "local",
  hostsRepos: false,
  connect: async ({ redis, currentConfig }) => ({ tracker: createLocal(redis(), currentConfig) }),
};
