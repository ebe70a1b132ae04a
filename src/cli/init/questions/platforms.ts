import { SetupError } from "../../../common/errors.js";
import type { Interview } from "../../../config/init/interview.js";
import { valueFor } from "../../../config/platforms.js";
import type { InitTarget, Platform, PlatformAnswers } from "../../../platforms/platform.js";
import { PLATFORMS } from "../../../platforms/registry.js";
import type { InitOptions } from "../options.js";

export type ChosenPlatform = PlatformAnswers & { name: string };

/** A repo has one code host, so the questions end with the first that is chosen. Those that a flag names come first. */
export async function askHost(
  interview: Interview<InitOptions>,
  target: InitTarget,
): Promise<ChosenPlatform | undefined> {
  const hosts = PLATFORMS.filter(({ hostsRepos }) => hostsRepos);
  const flagged = hosts.filter((host) => valueFor(host, interview.options) !== undefined);
  const wanted = flagged.filter((host) => valueFor(host, interview.options) !== "none");
  if (wanted.length > 1)
    throw new SetupError(
      `A repo has one code host. Give only one of ${wanted.map(({ name }) => `--${name}`).join(" and ")}.`,
    );
  for (const host of wanted.length > 0 ? wanted : hosts.filter((one) => !flagged.includes(one))) {
    const chosen = await ask(host, interview, target);
    if (chosen) return chosen;
  }
  return undefined;
}

export async function askTrackers(
  interview: Interview<InitOptions>,
  target: InitTarget,
): Promise<ChosenPlatform[]> {
  const chosen: (ChosenPlatform | undefined)[] = [];
  for (const tracker of PLATFORMS.filter(({ hostsRepos }) => !hostsRepos))
    chosen.push(await ask(tracker, interview, target));
  return chosen.filter((one) => one !== undefined);
}

async function ask(
  { name, init }: Platform,
  interview: Interview<InitOptions>,
  target: InitTarget,
): Promise<ChosenPlatform | undefined> {
  const answers = await init?.ask(interview, target);
  return answers && { ...answers, name };
}
