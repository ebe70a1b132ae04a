import { mkdir, mkdtemp } from "node:fs/promises";
import { join } from "node:path";
import { checkAgent } from "../../../agents/index.js";
import { diagnoseSafely, type Diagnosis, failure, ok } from "../../../common/diagnosis.js";
import type { AgentConfig } from "../../../config/schema/settings.js";
import type { AgentFailure } from "../../../dispatch/model/agent-run.js";
import { git } from "../../../git/git.js";
import { accessFor } from "../../../sandbox/network/access.js";
import type { StageDeps } from "../../../stages/deps.js";
import type { DoctorContext } from "../context.js";
import { withOutput } from "../report.js";

const DEADLINE_MS = 120_000;

/** `notRun` says why the agent is not to be asked anything. */
export function diagnoseAgent(
  { environment, signal, track, onRefused }: DoctorContext,
  stageDeps: StageDeps,
  name: string,
  settings: AgentConfig,
  notRun: string | null,
): Promise<Diagnosis[]> {
  const subject = `Agent ${name}`;
  return diagnoseSafely(subject, `Correct agents.${name} in the config.`, async () => {
    await checkAgent(name, settings, { run: stageDeps.run, environment });
    // A user's own program may only handle real tasks, so it gets no test prompt.
    if (settings.kind === "command") return ok(subject, `${settings.command[0]} is there. It was not run.`);
    if (notRun) return ok(subject, `It is installed. Its key was not tried, since ${notRun}.`);

    const directory = await mkdtemp(join(stageDeps.config.dataDir, "agent-"));
    const [checkout, home] = [join(directory, "checkout"), join(directory, "home")];
    await mkdir(home);
    await git(["init", "--quiet", "--template=", checkout], { cwd: directory, signal });
    const result = await track(`a test prompt for agent ${name}`, () =>
      stageDeps.agentNamed(name).run(
        {
          role: "auditor",
          system: "This is a test of the connection. Use no tools.",
          prompt: "Reply with the one word: ready",
          checkout,
          home,
          env: {},
          readable: [],
          network: accessFor(stageDeps.config, undefined, onRefused),
          deadlineMs: DEADLINE_MS,
        },
        signal,
      ),
    );
    if (result.ok) return ok(subject, "It answered a test prompt.");
    const { kind, summary, output } = result.failure;
    return failure(subject, withOutput(`It ${summary}.`, output), fixFor(kind, name));
  });
}

function fixFor(kind: AgentFailure["kind"], name: string): string {
  if (kind === "auth") return `Put a key that works in agents.${name}.env, or name a \`login\` file.`;
  if (kind === "quota") return "Add credit to its account, or wait for the quota to be reset.";
  if (kind === "rate-limit" || kind === "outage")
    return "Check that this machine can reach the model's provider, and try again in a while.";
  return `Check the \`model\`, \`args\` and \`mounts\` of agents.${name}.`;
}
