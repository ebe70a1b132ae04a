import { SetupError } from "../../../common/errors.js";
import { type Interview, literal, parseAnswer } from "../../../config/init/interview.js";
import { baseUrl } from "../../../config/schema/values.js";
import type { InitTarget, PlatformAnswers, Remote } from "../../platform.js";
import { type GiteaConfig, giteaSection } from "../config.js";
import { TOKEN_SCOPES } from "../setup.js";
import type { GiteaFlags } from "./index.js";
import { prepareRepo } from "./prepare-repo.js";

const TOKEN = "GITEA_TOKEN";
const SECRET = "GITEA_WEBHOOK_SECRET";

export async function askGitea(
  interview: Interview<GiteaFlags>,
  { repo, remote, publicUrl }: InitTarget,
): Promise<PlatformAnswers | undefined> {
  const given = interview.options.gitea;
  const isWanted = await interview.confirm({
    message: "Is the repo on Gitea or Forgejo?",
    flag: "--gitea URL",
    given: given === undefined ? undefined : given !== "none",
    fallback: false,
  });
  if (!isWanted) return undefined;
  const url = await interview.text({
    message: "What is the server's address?",
    flag: "--gitea URL",
    given,
    fallback: serverOf(remote),
    schema: baseUrl,
  });
  if (!interview.has(TOKEN)) {
    interview.say(
      `Make a user for the bot, and give it write access to ${repo}.`,
      `As that user, create a token at ${url}/user/settings/applications with: ${TOKEN_SCOPES.join(", ")}`,
    );
  }
  const token = await interview.secret(TOKEN, "the Gitea token");
  const webhookSecret = publicUrl && (await interview.generatedSecret(SECRET, "the webhook's secret"));
  // As when the config is loaded, the environment wins over the .env.
  const valueOf = (name: string): string | undefined =>
    interview.environment[name]?.trim() || interview.env.get(name);
  const config = giteaSection.schema.parse({
    url,
    token: valueOf(TOKEN),
    webhookSecret: webhookSecret && valueOf(SECRET),
  });
  const adminToken = publicUrl && (await askAdminToken(interview, repo));
  return {
    section: { url: literal(url), token, webhookSecret },
    comment: `To dispatch, assign the bot, add the label \`${config.label}\`, or mention the bot.`,
    firstStep: `Assign an issue in ${repo} to the bot.`,
    finish: () => prepareRepo({ config, repo, publicUrl, adminToken, say: interview.say }),
  };
}

export async function askToAdd(
  interview: Interview<GiteaFlags>,
  { config, repo, publicUrl }: InitTarget & { config: GiteaConfig },
): Promise<Pick<PlatformAnswers, "finish">> {
  const given = interview.options.gitea;
  if (given !== undefined && parseAnswer("--gitea", given, baseUrl) !== config.url)
    throw new SetupError(
      `--gitea: The config is for ${config.url}. Another server needs a config of its own.`,
    );
  const adminToken = publicUrl && config.webhookSecret && (await askAdminToken(interview, repo));
  return { finish: () => prepareRepo({ config, repo, publicUrl, adminToken, say: interview.say }) };
}

/** An HTTP remote also shows the server's port and the path that it is served under. */
function serverOf(remote: Remote | null): string | undefined {
  if (!remote?.host) return undefined;
  return /^(https?:\/\/.+)\/[^/]+\/[^/]+\/*$/i.exec(remote.url)?.[1] ?? `https://${remote.host}`;
}

/** This token is used for the webhook alone, and is never stored. */
async function askAdminToken(
  { environment, prompter }: Interview<GiteaFlags>,
  repo: string,
): Promise<string | undefined> {
  const message = `Only an admin of ${repo} can add its webhook. Paste an admin's token with write:repository (it is not shown or stored), or nothing to add it by hand:`;
  const isOneWord = (answer: string): true | string =>
    !/\s/.test(answer.trim()) || "Paste it whole, as one word.";
  return (environment.GITEA_ADMIN_TOKEN || (await prompter?.secret(message, isOneWord)))?.trim();
}
