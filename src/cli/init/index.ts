import { existsSync } from "node:fs";
import { mkdir } from "node:fs/promises";
import { dirname, join, resolve } from "node:path";
import { z } from "zod";
import { CommandFailed, messageOf, SetupError } from "../../common/errors.js";
import { EnvFile } from "../../config/init/env-file.js";
import { Interview, parseAnswer, type Prompter } from "../../config/init/interview.js";
import { replaceFile } from "../../config/init/replace-file.js";
import { baseUrl, wholeNumber } from "../../config/schema/values.js";
import { loadConfig } from "../../service/config.js";
import { printable } from "../output/format.js";
import { DEFAULT_CONFIG, type Terminal } from "../terminal.js";
import { addRepo } from "./add.js";
import { hideFromGit, refuseTrackedSecrets } from "./clone.js";
import { configText } from "./config-text.js";
import type { InitOptions } from "./options.js";
import { createPrompter } from "./prompter.js";
import { askAgents } from "./questions/agents.js";
import { askHost, askTrackers } from "./questions/platforms.js";
import { askCloneUrl, askCommands, askRepo } from "./questions/repo.js";

/** Every question comes before anything is written, here or on a platform. */
export async function init(terminal: Terminal, options: InitOptions, prompter?: Prompter): Promise<void> {
  const { cwd, environment, stdout } = terminal;
  const file = resolve(cwd, options.config);
  const dir = dirname(file);
  const port =
    options.port === undefined ? undefined : parseAnswer("--port", options.port, wholeNumber(0, 65_535));
  if (options.add && !existsSync(file))
    throw new SetupError(
      `${file} does not exist. Name your config with --config, or leave out --add to write a new one.`,
    );
  await mkdir(dir, { recursive: true }).catch((error: unknown) => {
    throw new SetupError(`Cannot make ${dir}: ${messageOf(error)}. Choose another folder with --config.`);
  });
  if (!options.add) await refuseTrackedSecrets(dir);
  const env = await EnvFile.open(join(dir, ".env"));
  const say = (...lines: string[]): void => void stdout.write(`${printable(lines.join("\n"))}\n`);
  const interview = new Interview(
    options,
    prompter ?? (await createPrompter(terminal)),
    env,
    environment,
    say,
  );
  if (options.add) return addRepo(interview, file, cwd);
  if (existsSync(file))
    await confirmOverwrite(interview, `${file} exists, and --add would add this repo to it. Replace it?`);
  if (env.isForeign) await confirmOverwrite(interview, `${env.file} exists. Add to it, and make it private?`);

  const { repo, remote, root } = await askRepo(interview, cwd);
  const commands = await askCommands(interview, root);
  const agentSetup = await askAgents(interview, cwd);
  const publicUrl = await askPublicUrl(interview);
  const target = { repo, remote, publicUrl };
  const host = await askHost(interview, target);
  const url = host && options.url === undefined ? undefined : await askCloneUrl(interview, remote, cwd);
  const platforms = [...(host ? [host] : []), ...(await askTrackers(interview, target))];
  const routes = Object.fromEntries(platforms.map(({ name, route }) => [name, route]));

  await hideFromGit(dir);
  // Saving first proves that the .env is writable, before a platform hands out the only copy of a key.
  await env.save();
  const steps: string[] = [];
  for (const { finish } of platforms) steps.push(...((await finish?.()) ?? []));
  await env.save();
  const text = configText({
    server: { publicUrl, port },
    platforms,
    repos: { [repo]: { url, ...routes, ...commands } },
    agentSetup,
    sandbox: options.sandbox,
  });
  await replaceFile(file, text, 0o644, (draft) => loadConfig(draft, environment));

  const ownPort = port ?? 4180;
  if (publicUrl && publicUrl !== `http://127.0.0.1:${ownPort}`)
    steps.push(`Forward ${publicUrl} to port ${ownPort} on this machine's 127.0.0.1.`);
  const flag = options.config === DEFAULT_CONFIG ? "" : ` --config ${options.config}`;
  steps.push(`Check it all: countersign doctor${flag}`, `Start it: countersign serve${flag}`);
  steps.push(...platforms.map(({ firstStep }) => firstStep));
  say(
    "",
    `Wrote ${file}, and ${env.file}, which only you can read and git ignores.`,
    "",
    "Next:",
    ...steps.map((step, index) => `  ${index + 1}. ${step.replaceAll("\n", "\n     ")}`),
  );
}

async function confirmOverwrite(interview: Interview<InitOptions>, message: string): Promise<void> {
  const flag = "--force, or another place with --config";
  if (await interview.confirm({ message, flag, given: interview.options.force })) return;
  throw new CommandFailed("Nothing was changed. To write elsewhere, give --config DIR/countersign.yaml.");
}

async function askPublicUrl(interview: Interview<InitOptions>): Promise<string | undefined> {
  const answer = await interview.text({
    message:
      "At which public URL can webhooks reach this machine? (with none, it looks for work each minute)",
    flag: "--public-url URL, or --public-url none",
    given: interview.options.publicUrl,
    fallback: interview.prompter ? "none" : undefined,
    schema: z.union([z.literal("none"), baseUrl], "Write a URL such as https://bot.example.com, or none."),
  });
  return answer === "none" ? undefined : answer;
}
