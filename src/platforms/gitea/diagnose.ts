import { z } from "zod";
import {
  diagnoseSafely,
  type Diagnosis,
  failure,
  failureFrom,
  hasFailed,
  ok,
  skipped,
  warning,
} from "../../common/diagnosis.js";
import { sameName } from "../forge/names.js";
import { nullOnStatus, RejectedError } from "../forge/rejections.js";
import type { DiagnoseOptions } from "../platform.js";
import { whyAuthorisationIsBlind } from "./authorisation.js";
import type { GiteaConfig } from "./config.js";
import { createContextFor, type GiteaContext } from "./context.js";
import { ownerAndRepo, userSchema } from "./names.js";
import { ALLOWED_HOSTS, hasLabel, listHooks, TOKEN_SCOPES, WEBHOOK_PATH } from "./setup.js";
import { WEBHOOK_EVENTS } from "./webhooks/events.js";

const UNREACHABLE = "Check gitea.url and this machine's network, then try again.";
const TESTED_VERSION = "1.25";

const repoSchema = z.object({
  full_name: z.string(),
  archived: z.boolean(),
  has_issues: z.boolean(),
  external_tracker: z.unknown().optional(),
  has_pull_requests: z.boolean(),
  permissions: z.object({ push: z.boolean() }),
});

interface RepoProbe {
  context: GiteaContext;
  repo: string;
  subject: string;
}

export function diagnoseGitea(options: DiagnoseOptions<GiteaConfig>): Promise<Diagnosis[]> {
  const context = createContextFor({ ...options, repoNames: () => Object.keys(options.repos) })(
    options.signal,
  );
  return diagnoseSafely("Gitea", UNREACHABLE, async () => {
    const found = [await diagnoseVersion(context), await diagnoseScopes(context)];
    if (found.some(hasFailed)) return found;
    found.unshift(ok("Gitea", `Signed in as ${(await context.bot()).login}.`));
    for (const repo of context.repoNames) {
      const probe = { context, repo, subject: `${repo} on Gitea` };
      found.push(...(await diagnoseSafely(probe.subject, UNREACHABLE, () => diagnoseRepo(probe))));
    }
    return found;
  });
}

async function diagnoseVersion({ api }: GiteaContext): Promise<Diagnosis> {
  const { version } = await api.call(z.object({ version: z.string() }), (client) =>
    client.version.getVersion(),
  );
  const detail = `The server's version is ${version}.`;
  if (version.localeCompare(TESTED_VERSION, "en", { numeric: true }) >= 0) return ok("Gitea", detail);
  return warning("Gitea", `${detail} Countersign is tested on ${TESTED_VERSION}.`, "Upgrade Gitea.");
}

/** Gitea names a token's scopes only when it refuses a request, so this asks for something that the bot never needs. */
async function diagnoseScopes({ api, config }: GiteaContext): Promise<Diagnosis> {
  let held: string[] | undefined;
  try {
    await api.call(z.unknown(), ({ notifications }) => notifications.notifyNewAvailable());
  } catch (error) {
    if (!(error instanceof RejectedError)) throw error;
    held = /token scope=([\w:,-]+)/.exec(error.message)?.[1]?.split(",");
  }
  const needed = TOKEN_SCOPES.join(", ");
  if (!held) return skipped("Gitea", `The server does not list this token's scopes. It needs ${needed}.`);
  const lacking = TOKEN_SCOPES.filter(
    (scope) => !held.includes(scope) && !held.includes(scope.replace("read:", "write:")),
  );
  if (lacking.length === 0) return ok("Gitea", "The token has the scopes that it needs.");
  const fix = `As the bot, create a token with ${needed} at ${config.url}/user/settings/applications`;
  return failure("Gitea", `The token lacks ${lacking.join(", ")}.`, fix);
}

async function diagnoseRepo(probe: RepoProbe): Promise<Diagnosis[]> {
  const { context, repo, subject } = probe;
  const { login } = await context.bot();
  const settings = `${context.config.url}/${repo}/settings`;
  const grant = `Give ${login} write access at ${settings}/collaboration`;
  const facts = await nullOnStatus(
    [403, 404],
    context.api.call(repoSchema, ({ repos }) => repos.repoGet(...ownerAndRepo(repo))),
  );
  if (!facts)
    return [
      failure(
        subject,
        `${login} cannot see it.`,
        `Check the name, and that the token is not for public repos only. ${grant}`,
      ),
    ];
  if (facts.archived)
    return [failure(subject, "It is archived.", "Unarchive it, or remove it from `repos`.")];
  if (!facts.permissions.push) return [failure(subject, `${login} has no write access.`, grant)];

  const found = [ok(subject, `${login} has write access.`)];
  if (!sameName(facts.full_name, repo))
    found.push(failure(subject, `It was renamed to ${facts.full_name}.`, "Change the name under `repos`."));
  if (!facts.has_pull_requests)
    found.push(
      failure(
        subject,
        `Its pull requests are switched off, or hidden from ${login}.`,
        `Switch them on at ${settings}`,
      ),
    );
  if (facts.has_issues && !facts.external_tracker)
    found.push(await diagnoseAssignee(probe), await diagnoseLabel(probe));
  else {
    const fix = `Switch on the built-in issue tracker at ${settings}, or dispatch from another tracker.`;
    found.push(warning(subject, `Its issues are switched off, or hidden from ${login}.`, fix));
  }
  return [...found, await diagnoseAuthorisation(probe), ...(await diagnoseWebhook(probe))];
}

async function diagnoseAssignee({ context, repo, subject }: RepoProbe): Promise<Diagnosis> {
  const bot = await context.bot();
  const assignees = await context.api.call(z.array(userSchema).nullable(), ({ repos }) =>
    repos.repoGetAssignees(...ownerAndRepo(repo)),
  );
  if (assignees?.some(({ id }) => id === bot.id))
    return ok(subject, `Issues can be assigned to ${bot.login}.`);
  const fix = `Add ${bot.login} to ${repo} as a collaborator with write access.`;
  return failure(subject, `Issues cannot be assigned to ${bot.login}.`, fix);
}

async function diagnoseLabel({ context: { api, config }, repo, subject }: RepoProbe): Promise<Diagnosis> {
  if (await hasLabel(api, repo, config.label)) return ok(subject, `The label "${config.label}" dispatches.`);
  return warning(
    subject,
    `It has no label "${config.label}" to dispatch with.`,
    `Make it at ${config.url}/${repo}/labels`,
  );
}

async function diagnoseAuthorisation({ context, repo, subject }: RepoProbe): Promise<Diagnosis> {
  const problem = await whyAuthorisationIsBlind(context, repo);
  if (problem === null) return ok(subject, "The bot can tell who has write access.");
  return { ...failureFrom(subject, problem, "Make the bot an administrator of the repo."), status: "warn" };
}

async function diagnoseWebhook({ context: { api, config }, repo, subject }: RepoProbe): Promise<Diagnosis[]> {
  if (config.webhookSecret === undefined) return [];
  const page = `${config.url}/${repo}/settings/hooks`;
  const hooks = await nullOnStatus([403], listHooks(api, repo));
  if (!hooks) return [skipped(subject, `Only an admin can see its webhooks, at ${page}`)];
  const ours = hooks.filter(({ active, config: { url } }) => active && url.endsWith(WEBHOOK_PATH));
  if (ours.length === 0) {
    const detail = `It has no active webhook to ${WEBHOOK_PATH}. Unless its owner has one, only the sweep finds work.`;
    return [warning(subject, detail, `Add one at ${page}. ${ALLOWED_HOSTS}`)];
  }
  const lacking = WEBHOOK_EVENTS.filter((event) => !ours.some(({ events }) => events?.includes(event)));
  if (lacking.length === 0) return [ok(subject, "Its webhook sends the events that are needed.")];
  const detail = `Its webhook does not send: ${lacking.join(", ")}. Those events are noticed late, by the sweep.`;
  return [warning(subject, detail, `Choose All Events for it at ${page}`)];
}
