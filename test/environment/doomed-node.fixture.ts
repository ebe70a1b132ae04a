// A node for tests to kill: it starts one service, and prints a line once that is ready.
import { mkdirSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { CheckoutServices } from "../../src/environment/services/services.js";
import { bubblewrapSandbox } from "../../src/sandbox/backends/bubblewrap.js";
import { createRunner } from "../../src/sandbox/run-untrusted.js";

const path = join(tmpdir(), "checkout");
mkdirSync(path);
const run = `touch ~/up; sleep 60; : ${process.env.MARKER}`;
const services = new CheckoutServices(
  { path, home: path, objects: path },
  {
    run: createRunner(bubblewrapSandbox([])),
    repo: { services: { idle: { run, ready: "test -e ~/up" } }, env: {}, mounts: [] },
    network: { open: false },
    sealed: true,
    track: (_label, work) => work(),
    deadlineMs: 30_000,
    signal: new AbortController().signal,
  },
);
console.log(await services.start());
