#!/usr/bin/env node
import { runCli } from "./program.js";

const { argv, env, stdout, stderr } = process;
process.exitCode = await runCli(argv.slice(2), { cwd: process.cwd(), environment: env, stdout, stderr });
