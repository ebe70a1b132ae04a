// A service for tests to kill: it runs one process and passes on its lines.
import { createRunner } from "../../src/workspace/run-untrusted.js";
import { bubblewrapSandbox } from "../../src/workspace/sandbox/bubblewrap.js";
import { noSandbox } from "../../src/workspace/sandbox/off.js";
import { userSandbox } from "../../src/workspace/sandbox/user.js";
import { wrapperSandbox } from "../../src/workspace/sandbox/wrapper.js";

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
