import { randomBytes } from "node:crypto";
import { CommandFailed, messageOf } from "../../../common/errors.js";
import { withInterruption } from "../../../common/interruption.js";
import type { Interview, Prompter } from "../../../config/init/interview.js";
import { type AppPlan, exchangeManifestCode, manifestFor, registrationPage } from "./manifest.js";
import { codeIn, formPage, type Registration, serveRegistration, WRONG_ADDRESS } from "./page.js";

export const APP_VARIABLES = {
  id: "GITHUB_APP_ID",
  privateKey: "GITHUB_APP_PRIVATE_KEY",
  webhookSecret: "GITHUB_APP_WEBHOOK_SECRET",
  page: "GITHUB_APP_PAGE",
};

/** Browsers refuse to connect to this port, so the code goes nowhere, and stays in the address bar. */
const UNREACHABLE_URL = "http://127.0.0.1:9/created";

/** Creates a GitHub App through the manifest flow. Its key is in the .env before anything else happens. */
export async function createApp(
  interview: Interview<unknown>,
  plan: AppPlan,
  headless: boolean,
): Promise<void> {
  const { env, prompter, say } = interview;
  const page = await registrationPage(plan).catch((error: unknown) => {
    throw new CommandFailed(
      `${messageOf(error)}\nCheck this machine's network and --github-api, then try again.`,
    );
  });
  const state = randomBytes(18).toString("base64url");
  const registration: Registration = {
    state,
    form: (redirectUrl) => formPage(`${page}?state=${state}`, manifestFor(plan, redirectUrl)),
    async complete(code) {
      try {
        const app = await exchangeManifestCode(plan.apiUrl, code);
        env.add(APP_VARIABLES.id, String(app.id));
        env.add(APP_VARIABLES.privateKey, app.pem.replace(/\r?\n/g, "\\n"));
        env.add(APP_VARIABLES.page, app.html_url);
        if (plan.publicUrl && app.webhook_secret) env.add(APP_VARIABLES.webhookSecret, app.webhook_secret);
        await env.save();
        say(`The App is created, and its key is in ${env.file}.`);
        return `${app.html_url}/installations/new`;
      } catch (error) {
        throw new CommandFailed(
          `The App's key could not be saved. ${messageOf(error)}\n` +
            `If the App is listed at ${page.replace(/\/new$/, "")}, generate a key there and set ` +
            `${APP_VARIABLES.id} and ${APP_VARIABLES.privateKey} (the .pem file's path). Then run init again.`,
        );
      }
    },
  };

  if (headless && prompter) return registerHeadless(registration, prompter, say);
  const announce = (url: string): void => {
    const { port } = new URL(url);
    say(
      "",
      "Open this in a browser to create the App. You can change its name there.",
      `  ${url}`,
      `From another machine, first run \`ssh -L ${port}:127.0.0.1:${port} THIS-HOST\`, or start again with --headless.`,
    );
  };
  await withInterruption((signal) => serveRegistration(registration, announce, signal));
}

async function registerHeadless(
  registration: Registration,
  prompter: Prompter,
  say: Interview<unknown>["say"],
): Promise<void> {
  say(
    "",
    "Paste this whole line into the address bar of a browser that is signed in to GitHub:",
    "",
    `data:text/html;base64,${Buffer.from(registration.form(UNREACHABLE_URL)).toString("base64")}`,
    "",
    "Create the App. The browser then fails to load a page on 127.0.0.1, which is as it should be.",
  );
  const address = await prompter.secret("Paste that page's address (it is not shown):", (answer) =>
    codeIn(answer, registration.state) ? true : WRONG_ADDRESS,
  );
  const code = codeIn(address, registration.state);
  if (!code) throw new CommandFailed(WRONG_ADDRESS);
  // GitHub gives the key only once, so Ctrl-C must not end the process in the middle of this.
  await withInterruption(() => registration.complete(code));
}
