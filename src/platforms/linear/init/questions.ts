import { z } from "zod";
import { SetupError } from "../../../common/errors.js";
import { type Interview, literal, parseAnswer, type Section } from "../../../config/init/interview.js";
import { baseUrl } from "../../../config/schema/values.js";
import type { InitTarget, PlatformAnswers } from "../../platform.js";
import { CALLBACK_URL, INSTALL_GUIDE, installUrl, redeemInstallCode } from "./install.js";

export interface LinearFlags {
  linear?: "app" | "key" | "none";
  linearTeam?: string;
  linearApi?: string;
}

export const LINEAR_FLAGS = [
  {
    flags: "--linear <way>",
    description: "how to sign in to Linear (default: none)",
    choices: ["app", "key", "none"],
  },
  { flags: "--linear-team <key>", description: "the team whose issues belong to the repo" },
  { flags: "--linear-api <url>", description: "in place of Linear's own GraphQL endpoint" },
];

const WAYS = [
  { value: "none", name: "No" },
  { value: "app", name: "Yes, as an agent app, with sessions (needs a workspace admin)" },
  { value: "key", name: "Yes, as a member, with an API key" },
] as const;

export async function askLinear(
  interview: Interview<LinearFlags>,
  { publicUrl }: InitTarget,
): Promise<PlatformAnswers | undefined> {
  const way = await interview.choose({
    message: "Should the bot take issues from Linear?",
    flag: "--linear app|key|none",
    given: interview.options.linear,
    fallback: "none",
    choices: WAYS,
  });
  if (way === "none") return undefined;
  const apiUrl =
    interview.options.linearApi && parseAnswer("--linear-api", interview.options.linearApi, baseUrl);
  const team = await interview.text({
    message: "Which team's issues belong to this repo?",
    flag: "--linear-team KEY",
    given: interview.options.linearTeam,
    schema: z.string().min(1, "Write the team's key, such as ENG."),
  });

  const hook = publicUrl && `${publicUrl}/webhooks/linear`;
  const credentials = await (way === "app" ? asApp(interview, hook, apiUrl) : asMember(interview, hook));
  const webhookSecret =
    hook && (await interview.secret("LINEAR_WEBHOOK_SECRET", "the webhook's signing secret"));
  return {
    section: { ...credentials, webhookSecret, apiUrl },
    comment: "Assign or delegate an issue to the bot, or mention it.",
    route: { teams: [literal(team)] },
    firstStep: `Assign an issue of ${team} to the bot.`,
  };
}

export async function askTeam(
  interview: Interview<LinearFlags>,
  { isOnly }: { isOnly: boolean },
): Promise<Pick<PlatformAnswers, "route">> {
  const team = await interview.text({
    message: "Which Linear team's issues belong to this repo? (its key, or none)",
    flag: "--linear-team KEY",
    given: interview.options.linearTeam,
    fallback: isOnly ? undefined : "none",
    schema: z.string().min(1, "Write a team's key, or none."),
  });
  return team === "none" ? {} : { route: { teams: [literal(team)] } };
}

async function asApp(
  interview: Interview<LinearFlags>,
  hook: string | undefined,
  apiUrl?: string,
): Promise<Section> {
  if (!interview.has("LINEAR_CLIENT_SECRET")) {
    interview.say(
      "As a workspace admin, in Linear's settings under API:",
      "  1. Create an OAuth application for Countersign alone. Its name is the bot's name.",
      `  2. Give it the callback URL ${CALLBACK_URL}, and switch on client credentials.`,
      hook
        ? `  3. Switch on its webhooks, to ${hook}, for Agent session events, Issues and Comments.`
        : "  3. Switch on Agent session events, or no session opens. Those webhooks need not arrive.",
    );
  }
  const clientId = await interview.secret("LINEAR_CLIENT_ID", "the app's client ID");
  const clientSecret = await interview.secret("LINEAR_CLIENT_SECRET", "the app's client secret");
  await installApp(interview, apiUrl);
  return { oauth: { clientId, clientSecret } };
}

/** Linear documents an app's webhooks and sessions only for a workspace that has installed it. */
async function installApp({ env, prompter, say }: Interview<LinearFlags>, apiUrl?: string): Promise<void> {
  const [clientId = "", clientSecret = ""] = [env.get("LINEAR_CLIENT_ID"), env.get("LINEAR_CLIENT_SECRET")];
  say(
    "Unless the app is installed, open this as a workspace admin and approve:",
    `  ${installUrl(clientId)}`,
  );
  const answer = await prompter?.text(
    "Your browser ends on a page that does not load. Paste its address, or nothing to skip:",
    "",
    (address) =>
      address.trim() === "" || codeIn(address) !== null || "Paste the whole address, with ?code= in it.",
  );
  const code = codeIn(answer ?? "");
  const later = `To finish the install later, see ${INSTALL_GUIDE}.`;
  if (code === null) return say(later);
  try {
    await redeemInstallCode({ clientId, clientSecret }, code, apiUrl || undefined);
    say("The app is installed.");
  } catch (error) {
    if (!(error instanceof SetupError)) throw error;
    say(`${error.message} ${later}`);
  }
}

function codeIn(address: string): string | null {
  return URL.canParse(address) ? new URL(address).searchParams.get("code") : null;
}

async function asMember(interview: Interview<LinearFlags>, hook: string | undefined): Promise<Section> {
  if (!interview.has("LINEAR_API_KEY"))
    interview.say("Sign in to Linear as the bot, and create a personal API key with read and write access.");
  const apiKey = await interview.secret("LINEAR_API_KEY", "Linear's API key");
  if (hook && !interview.has("LINEAR_WEBHOOK_SECRET"))
    interview.say(`As a workspace admin, create a webhook to ${hook} for Issues and Comments.`);
  return { apiKey };
}
