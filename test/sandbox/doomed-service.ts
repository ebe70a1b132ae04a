// A service for tests to kill: it runs one process and passes on its lines.
import { bubblewrapSandbox } from "../../src/sandbox/backends/bubblewrap.js";
import { noSandbox } from "../../src/sandbox/backends/off.js";
import { userSandbox } from "../../src/sandbox/backends/user.js";
import { wrapperSandbox } from "../../src/sandbox/backends/wrapper.js";
import { createRunner } from "../../src/sandbox/run-untrusted.js";

const { name, hidden, untrusted } = JSON.parse(process.env.JOB ?? "");
const sandboxes: Record<string, typeof userSandbox> = {
  off: noSandbox,
  wrapper: () => wrapperSandbox(["env"]),
  bubblewrap: bubblewrapSandbox,
  user: userSandbox,
};
await createRunner(sandboxes[name]!(hidden))(
  { ...untrusted, onLine: console.log },
  new AbortController().signal,
);
