import { readFile, realpath, rm, stat } from "node:fs/promises";
import { isMap, isNode, isScalar, type Pair, parseDocument, stringify } from "yaml";
import { z } from "zod";
import { SetupError } from "../../common/errors.js";
import { loadConfig } from "../../config/load.js";
import { repoNamed } from "../../config/repo-names.js";
import { readTextFile } from "../../config/text-file.js";
import { DEFAULT_CONFIG } from "../terminal.js";
import { literal, type Section } from "./config-text.js";
import type { Interview } from "./interview.js";
import { askCloneUrl, askCommands, askRepo } from "./questions/repo.js";
import { DRAFT_SUFFIX, replaceFile } from "./replace-file.js";

/** `init --add`: puts one more entry under `repos`, and changes no other line of the config. */
export async function addRepo(interview: Interview, file: string, cwd: string): Promise<void> {
  const { environment, options } = interview;
  const { repos, github, linear } = await loadConfig(file, environment);
  const { repo, remote, root } = await askRepo(interview, cwd);
  const existing = repoNamed(repos, repo);
  if (existing)
    throw new SetupError(`${existing} is already in ${file}. Edit it there, or name another with --repo.`);

  const commands = await askCommands(interview, root);
  const gitHubHost = github && new URL(github.apiUrl).hostname.replace(/^api\./, "");
  const isOnGitHub = github && (root === null || !remote || remote.host === gitHubHost);
  const url = isOnGitHub && options.url === undefined ? undefined : await askCloneUrl(interview, remote, cwd);
  const team = linear && (await askTeam(interview, !github));
  const entry = { url, linear: team ? { teams: [literal(team)] } : undefined, ...commands };

  const source = (await readTextFile(file)) ?? "";
  const newline = (await readFile(file)).includes("\r\n") ? "\r\n" : "\n";
  const text = withRepo(source, repo, entry).replaceAll("\n", newline);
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
  if (github) interview.say("The bot's GitHub App or token needs access to this repo too.");
}

async function askTeam(interview: Interview, isRequired: boolean): Promise<string | undefined> {
  const team = await interview.text({
    message: "Which Linear team's issues belong to this repo? (its key, or none)",
    flag: "--linear-team KEY",
    given: interview.options.linearTeam,
    fallback: isRequired ? undefined : "none",
    schema: z.string().min(1, "Write a team's key, or none."),
  });
  return team === "none" ? undefined : team;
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
