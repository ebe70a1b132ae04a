import type { TestProject } from "vitest/node";
import { installTools } from "../../../../scripts/install-tools.js";

declare module "vitest" {
  interface ProvidedContext {
    toolFolders: Record<string, string>;
  }
}

export default async function setup(project: TestProject) {
  project.provide("toolFolders", await installTools());
}
