import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { execa } from "execa";
import { secretDetector } from "../../src/audit/threads/reader.js";
import { prepareCapture } from "../../src/git/checkout/capture.js";
import { createCheckout } from "../../src/git/checkout/checkout.js";
import { PLAIN_GIT_ENV } from "../../src/git/git.js";
import type { Mirror } from "../../src/git/mirror/mirror.js";
import { BRANCH } from "../git/git-fixture.js";
import { unsandboxedRunner } from "../support/runner.js";

export async function shell(cwd: string, script: string) {
  return (await execa("sh", ["-ec", script], { cwd, env: PLAIN_GIT_ENV })).stdout;
}

/** A checkout to work in, and a way to commit what the work left. */
export async function workplace(
  { root, mirror }: { root: string; mirror: Mirror },
  base: string,
  commit = base,
) {
  const directory = join(root, randomUUID());
  const checkout = await createCheckout(mirror, directory, { commit, base, branch: BRANCH });
  const capturer = await prepareCapture(mirror, checkout, join(directory, "capture"), unsandboxedRunner());
  return {
    sh: (script: string) => shell(checkout.path, script),
    save: async () =>
      mirror.commit(
        (await capturer.capture({ holdsSecret: secretDetector(["the-service-s-own-key"]) })).tree,
        [base],
        "Work\n",
      ),
  };
}
