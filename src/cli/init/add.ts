import { readFile, realpath, rm, stat } from "node:fs/promises";
import { isMap, isNode, isScalar, type Pair, parseDocument, stringify } from "yaml";
import { SetupError } from "../../common/errors.js";
import type { Interview, Section } from "../../config/init/interview.js";
import { DRAFT_SUFFIX, replaceFile } from "../../config/init/replace-file.js";
import { NO_HOST, setUpIn, valueFor } from "../../config/platforms.js";
import { repoNamed } from "../../config/repo-names.js";
import { readTextFile } from "../../config/text-file.js";
import type { Platform, PlatformAnswers } from "../../platforms/platform.js";
import { PLATFORMS } from "../../platforms/registry.js";
import { loadConfig } from "../../service/config.js";
import { DEFAULT_CONFIG } from "../terminal.js";
import type { InitOptions } from "./options.js";
import { askCloneUrl, askCommands, askRepo } from "./questions/repo.js";

/** `init --add`: puts one more entry under `repos`, and changes no other line of the config. */
export async function addRepo(interview: Interview<InitOptions>, file: string, cwd: string): Promise<void> {
  const { environment, options } = interview;
  const config = await loadConfig(file, environment);
  const { repo, remote, root } = await askRepo(interview, cwd);
  const existing = repoNamed(config.repos, repo);
  if (existing)
    throw new SetupError(`${existing} is already in ${file}. Edit it there, or name another with --repo.`);

  const commands = await askCommands(interview, root);
  const platforms = setUpIn(config, PLATFORMS).filter(({ init }) => init);
  const hosts = platforms.filter(({ hostsRepos }) => hostsRepos);
  const own = root === null ? null : remote;
  const matching = hosts.filter((one) => !own || one.init?.hostname?.(valueFor(one, config)) === own.host);
  const url =
    matching.length > 0 && options.url === undefined ? undefined : await askCloneUrl(interview, remote, cwd);
  const host = hosts.length > 1 ? await chooseHost(interview, hosts, matching) : hosts[0];
  const entry: Section = { host: hosts.length > 1 ? (host?.name ?? NO_HOST) : undefined, url };
  const writes: PlatformAnswers["finish"][] = [];
  for (const platform of platforms.filter((one) => !one.hostsRepos || one === host)) {
    const target = { repo, remote, publicUrl: config.server.publicUrl, isOnly: platforms.length === 1 };
    const answers = await platform.init?.askToAdd(interview, {
      ...target,
      config: valueFor(platform, config),
    });
    entry[platform.name] = answers?.route;
    writes.push(answers?.finish);
  }

  const source = (await readTextFile(file)) ?? "";
  const newline = (await readFile(file)).includes("\r\n") ? "\r\n" : "\n";
  const text = withRepo(source, repo, { ...entry, ...commands }).replaceAll("\n", newline);
  // The draft is loaded from beside `file`, where its .env is, even if `file` is a link to another folder.
  const draft = file + DRAFT_SUFFIX;
  const { mode } = await stat(file);
  try {
    await replaceFile(draft, text, 0o600);
    await loadConfig(draft, environment);
  } catch (error) {
    if (!(error instanceof SetupError)) throw error;
    const problems = error.message.replaceAll(`${draft}:`, "line ");
    throw new SetupError(`${repo} could not be added, so ${file} is unchanged.\n${problems}`);
  } finally {
    await rm(draft, { force: true });
  }
  await replaceFile(await realpath(file), text, mode & 0o777);
  const flag = options.config === DEFAULT_CONFIG ? "" : ` --config ${options.config}`;
  interview.say("", `Added ${repo} to ${file}.`, `Check it: countersign doctor${flag}`);
  for (const finish of writes) for (const step of (await finish?.()) ?? []) interview.say(step);
}

/** `matching` are the hosts that the clone's remote may be on. */
async function chooseHost(
  interview: Interview<InitOptions>,
  hosts: Platform[],
  matching: Platform[],
): Promise<Platform | undefined> {
  const flagged = hosts.filter((host) => valueFor(host, interview.options) !== undefined);
  const [known] = [flagged, matching].find(({ length }) => length === 1) ?? [];
  const name = await interview.choose({
    message: "Where do this repo's pull requests go?",
    flag: `${hosts.map((host) => `--${host.name}`).join(" or ")}, as for a new config`,
    given: known?.name,
    choices: [
      ...hosts.map((host) => ({ value: host.name, name: host.title })),
      { value: NO_HOST, name: "Nowhere: push branches alone" },
    ],
  });
  return hosts.find((host) => host.name === name);
}

/** Inserts text, since printing the parsed document again would change its layout. */
function withRepo(source: string, name: string, entry: Section): string {
  const { contents } = parseDocument(source, { logLevel: "error" });
  if (!isMap(contents)) throw new Error("A config that loaded is not a map.");
  const repos = contents.items.find(({ key }) => isScalar(key) && key.value === "repos");
  const value = repos?.value;
  const insert = (at: number, text: string, end = at): string =>
    source.slice(0, at) + text + source.slice(end);
  const inline = (data: Section): string => JSON.stringify(data).slice(1, -1);
  const columnOf = (pair: Pair | undefined): number => {
    const start = isNode(pair?.key) ? (pair.key.range?.[0] ?? 0) : 0;
    return start - source.slice(0, start).lastIndexOf("\n") - 1;
  };
  const block = (data: Section, column: number, indent: number): string =>
    stringify(data, { lineWidth: 0, indent }).trimEnd().replace(/^/gm, " ".repeat(column));

  if (isMap(value) && value.flow && (value.items.length > 0 || contents.flow))
    return insert(value.range[0] + 1, ` ${inline({ [name]: entry })},`);
  if (contents.flow) return insert(contents.range[0] + 1, ` ${inline({ repos: { [name]: entry } })},`);
  const margin = columnOf(contents.items[0]);
  if (!repos) return `${source.trimEnd()}\n\n${block({ repos: { [name]: entry } }, margin, 2)}\n`;

  const column = isMap(value) && value.items.length > 0 ? columnOf(value.items[0]) : margin + 2;
  const start = repos.key.range[0];
  // The section ends with the last of the indented lines that follow its key.
  const section =
    new RegExp(`^.*(?:(?:\\n(?:#.*| *))*\\n {${margin + 1},}\\S.*)*`).exec(source.slice(start))?.[0] ?? "";
  const opened = section.replace(/^(.*?:) +(?:\{ *\}|null|~)/, "$1");
  return insert(
    start,
    `${opened}\n${block({ [name]: entry }, column, column - margin)}`,
    start + section.length,
  );
}
