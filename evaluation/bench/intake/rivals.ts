import { join } from "node:path";
import type { Closers } from "../../../src/service/closers.js";
import { type ServiceProcess, startServer } from "../service-process.js";

export function startRival(
  name: "probot" | "bare-fastify",
  args: string[],
  closers: Closers,
): Promise<ServiceProcess> {
  return startServer([join(import.meta.dirname, `${name}.js`), ...args], closers);
}
