import { resolve } from "node:path";
import { z } from "zod";
import {
  DETECTABLE_KINDS,
  type DetectableKind,
  detectAgents,
  isDetectable,
  keyAdvice,
  keyIn,
  keyVariables,
  variableFor,
} from "../../../agents/detect.js";
import { SetupError } from "../../../common/errors.js";
import {
  askSecret,
  type Interview,
  literal,
  reference,
  type Section,
} from "../../../config/init/interview.js";
import { findProgram } from "../../../sandbox/filesystem/paths.js";
import { describeExaminer } from "../../output/format.js";
import type { InitOptions } from "../options.js";

const KINDS = `${DETECTABLE_KINDS.join(", ")} or a program's path`;

export interface AgentSetup {
  agents: Record<string, Section>;
  worker: string;
  auditor: string;
  examiner: string;
}

export async function askAgents(interview: Interview<InitOptions>, cwd: string): Promise<AgentSetup> {
  const installed = detectAgents(interview.environment);
  if (installed.length > 0)
    interview.say(`Installed agents: ${installed.map(({ kind }) => kind).join(", ")}.`);
  const agent = z
    .string()
    .refine((answer) => isDetectable(answer) || answer.includes("/"), {
      error: `Write ${KINDS}.`,
      abort: true,
    })
    .refine(
      (answer) => isDetectable(answer) || findProgram(resolve(cwd, answer)) !== undefined,
      "That is not an executable file.",
    );

  const worker = await interview.text({
    message: `Which agent does the work? (${KINDS})`,
    flag: "--worker AGENT",
    given: interview.options.worker,
    fallback: installed[0]?.kind,
    schema: agent,
  });
  // Another vendor's model does not share the worker's blind spots.
  const second = installed.find(({ kind }) => kind !== worker && knownKey(interview, kind));
  const auditor = await interview.text({
    message: "Which agent audits it?",
    flag: "--auditor AGENT",
    given: interview.options.auditor,
    fallback: second?.kind ?? worker,
    schema: agent,
  });

  const agents: AgentSetup["agents"] = {};
  const nameOf = (answer: string): string =>
    isDetectable(answer) ? answer : worker === auditor ? "own" : answer === worker ? "worker" : "auditor";
  for (const answer of new Set([worker, auditor])) {
    if (isDetectable(answer) && !installed.some(({ kind }) => kind === answer))
      interview.say(`${answer} is not on PATH. Install it before you start the service.`);
    agents[nameOf(answer)] = isDetectable(answer)
      ? { kind: answer, env: await askKey(interview, answer) }
      : { kind: "command", command: [literal(resolve(cwd, answer))] };
  }
  interview.say(describeExaminer(nameOf(auditor)));
  return { agents, worker: nameOf(worker), auditor: nameOf(auditor), examiner: nameOf(auditor) };
}

function knownKey({ environment, env }: Interview<InitOptions>, kind: DetectableKind): string | undefined {
  return keyIn(environment, kind) ?? keyVariables(kind).find((name) => env.get(name));
}

/** Returns the agent's `env` section, which refers to its key. */
async function askKey(interview: Interview<InitOptions>, kind: DetectableKind): Promise<Section> {
  const what = `a key for ${kind}`;
  const known = knownKey(interview, kind);
  if (known) return { [known]: await interview.secret(known, what) };
  if (!interview.prompter) {
    throw new SetupError(
      `${keyAdvice(kind)}\nThere is no terminal to ask for it. Set the key's variable in the environment or in ${interview.env.file}.`,
    );
  }
  interview.say(keyAdvice(kind));
  const key = await askSecret(interview.prompter, what);
  const variable = variableFor(kind, key);
  interview.env.add(variable, key);
  return { [variable]: reference(variable) };
}
