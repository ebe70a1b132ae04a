import { existsSync } from "node:fs";
import { mkdir, readFile, rename, utimes, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { type AgentSession, agentSessionSchema } from "../../dispatch/model/usage.js";
import type { Agent, AgentRequest } from "../agent.js";

// A worker keeps one home for a dispatch on each node, because its sessions live there.

export async function workerHome(dataDir: string, dispatchId: string, agent: string): Promise<string> {
  const folder = join(dataDir, "homes", dispatchId);
  await mkdir(join(dataDir, "homes"), { recursive: true });
  await mkdir(join(folder, agent), { recursive: true, mode: 0o700 });
  await utimes(folder, new Date(), new Date());
  return join(folder, agent);
}

/** Resumes the home's saved session. If there is none or it fails to load, starts a new one. */
export function withResume(agent: Agent): Agent {
  return {
    name: agent.name,
    async run(request, signal) {
      // Stored next to the home, where the agent cannot write.
      const file = `${request.home}.session.json`;
      const resume = existsSync(file)
        ? agentSessionSchema.parse(JSON.parse(await readFile(file, "utf8")))
        : undefined;
      let session: AgentSession | undefined;
      const onEvent: AgentRequest["onEvent"] = (event) => {
        if (event.type === "session") session = event.id === resume?.id ? resume : { id: event.id };
        request.onEvent?.(event);
      };
      try {
        let result = await agent.run({ ...request, resume, onEvent }, signal);
        if (resume && !result.ok && result.failure.kind === "lost-session") {
          result = await agent.run({ ...request, onEvent }, signal);
        }
        session = result.session ?? session;
        return result;
      } finally {
        if (session) await saveSession(file, session);
      }
    },
  };
}

async function saveSession(file: string, session: AgentSession): Promise<void> {
  await writeFile(`${file}.new`, JSON.stringify(session), { mode: 0o600 });
  await rename(`${file}.new`, file);
}
