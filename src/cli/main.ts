#!/usr/bin/env node
import { runCli } from "./program.js";

const { argv, env, stdout, stderr } = process;
// Progress goes to stderr, so a reader that closes it early must not end the work.
stderr.on("error", (error: NodeJS.ErrnoException) => {
  if (error.code !== "EPIPE") throw error;
});
process.exitCode = await runCli(argv.slice(2), { cwd: process.cwd(), environment: env, stdout, stderr });
