import type { TestProject } from "vitest/node";
import { type GiteaServer, startGiteaServer } from "./gitea-server.js";

declare module "vitest" {
  interface ProvidedContext {
    gitea: Omit<GiteaServer, "stop">;
  }
}

/** One server serves the whole suite. Each test makes its own repos there. */
export default async function setup(project: TestProject) {
  const { stop, ...server } = await startGiteaServer();
  project.provide("gitea", server);
  return stop;
}
