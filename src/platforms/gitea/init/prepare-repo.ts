import { z } from "zod";
import { messageOf } from "../../../common/errors.js";
import { RejectedError } from "../../forge/rejections.js";
import { GiteaApi } from "../api/client.js";
import type { GiteaConfig } from "../config.js";
import { ownerAndRepo } from "../names.js";
import { ALLOWED_HOSTS, hasLabel, listHooks, WEBHOOK_PATH } from "../setup.js";
import { WEBHOOK_EVENTS } from "../webhooks/events.js";

const LABEL_STYLE = { color: "#1f6feb", description: "Hands the issue to Countersign" };

interface RepoSetup {
  config: GiteaConfig;
  repo: string;
  publicUrl: string | undefined;
  /** Without one the bot's token is tried, since the bot may be an admin. */
  adminToken: string | undefined;
  say(this: void, line: string): void;
}

/** Makes the label and the webhook. What fails is returned as a step for a person, so that the config is still written. */
export async function prepareRepo(setup: RepoSetup): Promise<string[]> {
  return [...(await prepareLabel(setup)), ...(await prepareWebhook(setup))];
}

async function prepareLabel({ config, repo, say }: RepoSetup): Promise<string[]> {
  const api = new GiteaApi({ config });
  const { label, url } = config;
  try {
    if (await hasLabel(api, repo, label)) return [];
    await api.call(z.unknown(), ({ repos }) =>
      repos.issueCreateLabel(...ownerAndRepo(repo), { name: label, ...LABEL_STYLE }),
    );
    say(`Made the label "${label}" in ${repo}.`);
    return [];
  } catch (error) {
    return [
      `Give the bot write access to ${repo}, and make the label "${label}" at ${url}/${repo}/labels\n${messageOf(error)}`,
    ];
  }
}

async function prepareWebhook({ config, repo, publicUrl, adminToken, say }: RepoSetup): Promise<string[]> {
  const { url, token, webhookSecret: secret } = config;
  if (!publicUrl) return [];
  if (!secret)
    return ["No webhook was made, because gitea.webhookSecret is not set. The sweep finds the work."];
  const target = publicUrl + WEBHOOK_PATH;
  try {
    await replaceWebhook(new GiteaApi({ config: { url, token: adminToken || token } }), repo, target, secret);
    say(`The webhook of ${repo} goes to ${target}. ${ALLOWED_HOSTS}`);
    return [];
  } catch (error) {
    const isBotRefused = !adminToken && error instanceof RejectedError && error.status === 403;
    const cause = messageOf(error).replace("gitea.token", adminToken ? "the admin's token" : "$&");
    const step = [
      `As an admin of ${repo}, add a webhook at ${url}/${repo}/settings/hooks/gitea/new`,
      `Target URL: ${target}`,
      "Secret:     the value of gitea.webhookSecret (GITEA_WEBHOOK_SECRET in the .env)",
      "Trigger On: All Events",
      isBotRefused ? "With an admin's token in GITEA_ADMIN_TOKEN, init does this itself." : cause,
      ALLOWED_HOSTS,
    ];
    return [step.join("\n")];
  }
}

/** Gitea's API cannot change a webhook's secret, so an earlier webhook to the same URL is replaced. */
async function replaceWebhook(api: GiteaApi, repo: string, url: string, secret: string): Promise<void> {
  const earlier = (await listHooks(api, repo)).filter(({ config }) => config.url === url);
  const config = { url, secret, content_type: "json" };
  await api.call(z.unknown(), ({ repos }) =>
    repos.repoCreateHook(...ownerAndRepo(repo), {
      type: "gitea",
      active: true,
      events: WEBHOOK_EVENTS,
      config,
    }),
  );
  for (const { id } of earlier)
    await api.call(z.unknown(), ({ repos }) => repos.repoDeleteHook(...ownerAndRepo(repo), id));
}
