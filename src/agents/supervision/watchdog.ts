import { formatDuration } from "../../common/units.js";
import type { Config } from "../../config/schema/settings.js";
import type { Agent, AgentRequest } from "../agent.js";

/** Restarts a silent worker once with a reminder, within the same run limit. Auditors are not restarted. */
export function withSilenceRetry(agent: Agent, limits: Config["limits"]): Agent {
  return {
    name: agent.name,
    async run(request, signal) {
      const startedAt = performance.now();
      let announced: AgentRequest["resume"];
      const onEvent: AgentRequest["onEvent"] = (event) => {
        if (event.type === "session") announced = { ...request.resume, id: event.id };
        request.onEvent?.(event);
      };
      const result = await agent.run({ ...request, onEvent }, signal);
      const deadlineMs = Math.floor(limits.run - (performance.now() - startedAt));
      if (result.ok || result.failure.kind !== "silence" || deadlineMs <= 0) return result;

      const resume = result.session ?? announced;
      const nudge =
        `You printed nothing for ${formatDuration(limits.silence)}, and were stopped. Your files are as you left ` +
        "them. If a command hung, do not run it the same way again: give it a timeout, or put it in the background. " +
        "Carry on, and end with your report.";
      const afresh = { ...request, resume: undefined, deadlineMs, prompt: `${request.prompt}\n\n${nudge}` };
      if (!resume) return agent.run(afresh, signal);
      const resumed = await agent.run({ ...request, resume, deadlineMs, prompt: nudge }, signal);
      return !resumed.ok && resumed.failure.kind === "lost-session" ? agent.run(afresh, signal) : resumed;
    },
  };
}
