import { z } from "zod";
import { SetupError } from "../../../common/errors.js";
import { type Interview, parseAnswer, reference } from "../../../config/init/interview.js";
import { baseUrl } from "../../../config/schema/values.js";
import type { InitTarget, PlatformAnswers, Remote } from "../../platform.js";
import {
  describePermission,
  EVENTS,
  FINE_GRAINED_REACH,
  OWN_ACCOUNT_REVIEWS,
  PERMISSIONS,
  siteOf,
} from "../permissions.js";
import { APP_VARIABLES, createApp } from "./create-app.js";
import type { GitHubFlags } from "./flags.js";

const PUBLIC_API = "https://api.github.com";
const WAYS = [
  { value: "app", name: "As a GitHub App, which is created now (its own name and rate limit)" },
  { value: "token", name: "With an account's token" },
  { value: "none", name: "Not at all: the repo is elsewhere" },
] as const;
const login = z.string().regex(/^[\w-]+$/, "Write a GitHub login, without the @.");

type GitHubSetup = Required<Pick<PlatformAnswers, "section" | "finish">>;

export async function askGitHub(
  interview: Interview<GitHubFlags>,
  target: InitTarget,
): Promise<PlatformAnswers | undefined> {
  const way = await interview.choose({
    message: "How should the bot sign in to GitHub?",
    flag: "--github app|token|none",
    given: interview.options.github,
    choices: WAYS,
  });
  if (way === "none") return undefined;
  const apiUrl = await askApiUrl(interview, target.remote);
  const { section, finish } = await (way === "app" ? asApp : withToken)(interview, { ...target, apiUrl });
  return {
    section: { ...section, apiUrl: apiUrl === PUBLIC_API ? undefined : apiUrl },
    comment:
      "To dispatch, add the label `countersign`, mention the bot, or assign it (for an App, its `assignee`).",
    firstStep: `Add the label "countersign" to an issue in ${target.repo}.`,
    finish,
  };
}

/** A remote's host may be only an ssh alias, so the user is asked before it is used as an Enterprise Server. */
async function askApiUrl(interview: Interview<GitHubFlags>, remote: Remote | null): Promise<string> {
  const given = interview.options.githubApi;
  const host = remote?.host ?? "github.com";
  if (given === undefined && /^(?:\w+\.)?github\.com(?:$|-)/i.test(host)) return PUBLIC_API;
  const message = `Where is GitHub's API? (${PUBLIC_API}, or for Enterprise Server https://${host}/api/v3)`;
  return interview.text({ message, flag: "--github-api URL", given, schema: baseUrl });
}

async function withToken(
  interview: Interview<GitHubFlags>,
  { repo, publicUrl, apiUrl }: InitTarget & { apiUrl: string },
): Promise<GitHubSetup> {
  const site = siteOf(apiUrl);
  if (!interview.has("GITHUB_TOKEN")) {
    interview.say(
      `As an account with write access to ${repo}, create a classic token with the scope \`repo\` at ${site}/settings/tokens`,
      `${FINE_GRAINED_REACH} It cannot read a private repo's check runs, so failed Actions jobs go unseen. It needs:`,
      ...PERMISSIONS.filter(({ notFineGrained }) => !notFineGrained).map(
        (permission) => `  ${describePermission(permission)}`,
      ),
      `${OWN_ACCOUNT_REVIEWS} If the account is yours, ask for changes by mentioning it in a review that only comments.`,
    );
  }
  const token = await interview.secret("GITHUB_TOKEN", "the GitHub token");
  const assignee = interview.options.assignee && parseAnswer("--assignee", interview.options.assignee, login);
  if (!publicUrl) return { section: { token, assignee }, finish: async () => [] };

  const variable = "GITHUB_WEBHOOK_SECRET";
  const webhookSecret = await interview.generatedSecret(variable, "the webhook's secret");
  const step = `Add a webhook at ${site}/${repo}/settings/hooks/new\n${webhookFields(publicUrl, variable)}`;
  return { section: { token, assignee, webhookSecret }, finish: async () => [step] };
}

async function asApp(
  interview: Interview<GitHubFlags>,
  { repo, publicUrl, apiUrl }: InitTarget & { apiUrl: string },
): Promise<GitHubSetup> {
  const { id, privateKey, webhookSecret, page } = APP_VARIABLES;
  const { env, options, prompter } = interview;
  const exists = interview.has(id) || interview.has(privateKey);
  if (exists && !(interview.has(id) && interview.has(privateKey)))
    throw new SetupError(
      `Only one of ${id} and ${privateKey} is set. Set both to use that App, or neither for a new one.`,
    );
  if (!exists && options.headless && !prompter)
    throw new SetupError(
      "--headless needs a terminal to paste into. Leave it out, and forward the port with ssh.",
    );
  const workflows =
    !exists &&
    (await interview.confirm({
      message: "May the App change GitHub Actions workflows? They can read the repo's secrets.",
      flag: "--workflows or --no-workflows",
      given: options.workflows,
    }));
  const assignee = await interview.text({
    message:
      "An App cannot be assigned. Which account's assignment should dispatch, besides labels and mentions?",
    flag: "--assignee LOGIN",
    given: options.assignee,
    fallback: "none",
    schema: login,
  });

  async function finish(): Promise<string[]> {
    if (exists)
      for (const variable of [id, privateKey]) await interview.secret(variable, "the App's credentials");
    else await createApp(interview, { repo, apiUrl, publicUrl, workflows }, options.headless ?? false);
    const known = env.get(page);
    const steps = [
      `Install the App on ${repo}${known ? `: ${known}/installations/new` : ", from its settings."}`,
    ];
    if (!publicUrl || interview.has(webhookSecret)) return steps;
    await interview.generatedSecret(webhookSecret, "the webhook's secret");
    return [
      ...steps,
      `Switch on the webhook in the App's settings\n${webhookFields(publicUrl, webhookSecret)}`,
    ];
  }

  const section = {
    app: { id: reference(id), privateKey: reference(privateKey) },
    assignee: assignee === "none" ? undefined : assignee,
    webhookSecret: publicUrl && reference(webhookSecret),
  };
  return { section, finish };
}

function webhookFields(publicUrl: string, variable: string): string {
  return [
    `URL:    ${publicUrl}/webhooks/github`,
    `Secret: the value of ${variable} in the .env`,
    `Events: ${Object.values(EVENTS).join(", ")}`,
  ].join("\n");
}
