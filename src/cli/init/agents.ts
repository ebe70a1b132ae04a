import { resolve } from "node:path";
import { z } from "zod";
import { findProgram } from "../../agents/program.js";
import { type DetectedAgent, detectAgents, isSignedIn } from "../../detect/agents.js";
import { literal, type Section } from "./config-text.js";
import type { Interview } from "./interview.js";
import type { InitOptions } from "./options.js";

/** The key to ask for, where an agent is not signed in. */
const KEYS = new Map<string, string>(
  Object.entries({
    claude: "ANTHROPIC_API_KEY",
    codex: "OPENAI_API_KEY",
    gemini: "GEMINI_API_KEY",
    copilot: "COPILOT_GITHUB_TOKEN",
  } satisfies Record<DetectedAgent["kind"], string>),
);
const KINDS = `${[...KEYS.keys()].join(", ")} or a program's path`;

export interface Crew {
  agents: Record<string, Section>;
  worker: string;
  auditor: string;
}

export async function askCrew(interview: Interview, options: InitOptions, cwd: string): Promise<Crew> {
  const installed = detectAgents(interview.environment);
  if (installed.length > 0)
    interview.say(`Installed agents: ${installed.map(({ kind }) => kind).join(", ")}.`);
  const agent = z
    .string()
    .refine((answer) => KEYS.has(answer) || answer.includes("/"), { error: `Write ${KINDS}.`, abort: true })
    .refine(
      (answer) => KEYS.has(answer) || findProgram(resolve(cwd, answer), {}, {}) !== undefined,
      "That is not an executable file.",
    );

  const worker = await interview.text(
    {
      message: `Which agent does the work? (${KINDS})`,
      flag: "--worker AGENT",
      given: options.worker,
      fallback: installed[0]?.kind,
    },
    agent,
  );
  // Another vendor's model does not share the worker's blind spots.
  const second = installed.find((each) => each.kind !== worker && isSignedIn(each));
  const auditor = await interview.text(
    {
      message: "Which agent audits it?",
      flag: "--auditor AGENT",
      given: options.auditor,
      fallback: second?.kind ?? worker,
    },
    agent,
  );

  const agents: Crew["agents"] = {};
  const nameOf = (answer: string): string =>
    KEYS.has(answer) ? answer : worker === auditor ? "own" : answer === worker ? "worker" : "auditor";
  for (const answer of new Set([worker, auditor])) {
    const key = KEYS.get(answer);
    agents[nameOf(answer)] = key
      ? {
          kind: answer,
          ...(await signIn(
            interview,
            answer,
            key,
            installed.find(({ kind }) => kind === answer),
          )),
        }
      : { kind: "command", command: [literal(resolve(cwd, answer))] };
  }
  return { agents, worker: nameOf(worker), auditor: nameOf(auditor) };
}

async function signIn(
  interview: Interview,
  kind: string,
  usualKey: string,
  found: DetectedAgent | undefined,
): Promise<Section> {
  if (!found) interview.say(`${kind} is not on PATH. Install it before you start the service.`);
  const key = found?.key ?? usualKey;
  if (found?.login && !interview.has(key)) {
    interview.say(`${kind} will use your login, from ${found.login}.`);
    return { login: literal(found.login) };
  }
  return { env: { [key]: await interview.secret(key, `a key for ${kind}`) } };
}
