import { createAppAuth } from "@octokit/auth-app";
import { z } from "zod";
import { diagnoseSafely, type Diagnosis, failure, hasFailed, ok, warning } from "../../common/diagnosis.js";
import { sameName, splitRepo } from "../forge/names.js";
import { nullOnStatus } from "../forge/rejections.js";
import type { DiagnoseOptions } from "../platform.js";
import { createAuth, type Identity } from "./api/auth.js";
import { GitHubApi } from "./api/client.js";
import { Transport } from "./api/transport.js";
import type { GitHubConfig } from "./config.js";
import { hasWriteAccess } from "./issues/read.js";
import { userSchema } from "./names.js";
import {
  describePermission,
  EVENTS,
  FINE_GRAINED_REACH,
  OWN_ACCOUNT_REVIEWS,
  PERMISSIONS,
  siteOf,
} from "./permissions.js";

const TIMEOUT_MS = 30_000;
const UNREACHABLE = "Check github.apiUrl and this machine's network, then try again.";
const OTHER_CREDENTIAL = "Use a GitHub App, or a classic token with the scope `repo`.";

const installationSchema = z.object({
  html_url: z.string(),
  permissions: z.record(z.string(), z.string()),
  events: z.array(z.string()),
  suspended_at: z.string().nullish(),
});
const repoSchema = z.object({
  full_name: z.string(),
  owner: userSchema,
  archived: z.boolean(),
  has_issues: z.boolean(),
  default_branch: z.string(),
});

/** GitHub does not list a token's permissions, so each is tried with a read that needs it. */
const TRIAL_READS: Record<string, string> = {
  issues: "GET /repos/{owner}/{repo}/issues",
  pull_requests: "GET /repos/{owner}/{repo}/pulls",
  statuses: "GET /repos/{owner}/{repo}/commits/{ref}/status",
  checks: "GET /repos/{owner}/{repo}/commits/{ref}/check-runs",
};

interface RepoProbe {
  config: GitHubConfig;
  transport: Transport;
  api: GitHubApi;
  identity: Identity;
  repo: string;
  subject: string;
  signal: AbortSignal;
}

export async function diagnoseGitHub(options: DiagnoseOptions<GitHubConfig>): Promise<Diagnosis[]> {
  const { config, shared, log, signal } = options;
  const repos = Object.keys(options.repos);
  const transport = new Transport({ apiUrl: config.apiUrl, timeoutMs: TIMEOUT_MS, shared, log });
  const auth = createAuth(config, transport, shared);
  const api = new GitHubApi(auth, transport, signal);
  return diagnoseSafely("GitHub", UNREACHABLE, async () => {
    const identity = await auth.identity(signal);
    const found = [ok("GitHub", `Signed in as ${identity.login}.`)];
    for (const repo of repos) {
      const probe = { config, transport, api, identity, repo, subject: `${repo} on GitHub`, signal };
      found.push(...(await diagnoseSafely(probe.subject, UNREACHABLE, () => diagnoseRepo(probe))));
    }
    return found;
  });
}

async function diagnoseRepo(probe: RepoProbe): Promise<Diagnosis[]> {
  const { config, api, repo, subject } = probe;
  const installation = config.app && (await installationOn(probe, config.app));
  if (installation === null) {
    const page = `${siteOf(config.apiUrl)}/apps/${probe.identity.login.replace("[bot]", "")}`;
    return [failure(subject, "The App is not installed on it.", `Install it at ${page}/installations/new`)];
  }
  if (installation?.suspended_at)
    return [failure(subject, "The App is suspended there.", `Unsuspend it at ${installation.html_url}`)];

  const reading = api.call(repo, { route: "GET /repos/{owner}/{repo}", reply: repoSchema });
  const facts = await nullOnStatus(isFineGrained(config) ? [403, 404] : [], reading);
  if (!facts) {
    const fix = `Check the name, and that the token lists the repo and is approved. If the account is only a collaborator: ${OTHER_CREDENTIAL}`;
    return [failure(subject, `The token cannot see it. ${FINE_GRAINED_REACH}`, fix)];
  }
  const isOwner = probe.identity.is(facts.owner);
  // Any token can read a public repo, so the trial reads would pass.
  if (isFineGrained(config) && facts.owner.type === "User" && !isOwner)
    return [failure(subject, `It belongs to ${facts.owner.login}. ${FINE_GRAINED_REACH}`, OTHER_CREDENTIAL)];
  const found = installation
    ? diagnoseInstallation(probe, installation)
    : await diagnoseToken(probe, facts.default_branch);
  if (isOwner) {
    const fix = `To ask for changes, mention @${probe.identity.botNames[0]} in a review that only comments. Or give the bot an account or an App.`;
    found.push(warning(subject, `The bot uses the owner's account. ${OWN_ACCOUNT_REVIEWS}`, fix));
  }
  if (!sameName(facts.full_name, repo)) {
    const detail = `It is now ${facts.full_name}. The old name works until another repo takes it.`;
    found.push(
      warning(subject, detail, "Change the name under `repos`, once its open dispatches have ended."),
    );
  }
  if (facts.archived)
    found.push(failure(subject, "It is archived.", "Unarchive it, or remove it from `repos`."));
  if (!facts.has_issues)
    found.push(warning(subject, "Its issues are switched off.", "Switch them on, or dispatch from Linear."));
  return [...found, await diagnoseAssignee(probe)];
}

function isFineGrained({ app, token }: GitHubConfig): boolean {
  return !app && (token?.startsWith("github_pat_") ?? false);
}

async function installationOn(
  { transport, repo, signal }: RepoProbe,
  { id, privateKey }: NonNullable<GitHubConfig["app"]>,
): Promise<z.infer<typeof installationSchema> | null> {
  const { token } = await createAppAuth({ appId: id, privateKey })({ type: "app" });
  const route = "GET /repos/{owner}/{repo}/installation";
  const request = { route, params: splitRepo(repo), reply: installationSchema };
  return (await nullOnStatus([404], transport.send({ token, quota: "app" }, request, signal)))?.data ?? null;
}

function diagnoseInstallation(
  { config, subject }: RepoProbe,
  { permissions, events, html_url: page }: z.infer<typeof installationSchema>,
): Diagnosis[] {
  const lacking = PERMISSIONS.filter(({ key, level }) => ![level, "write"].includes(permissions[key] ?? ""));
  const fix = `Grant that in the App's settings, then accept the change at ${page}`;
  const found = reportMissing(subject, "The App", lacking, fix);
  const workflows = permissions.workflows === "write" ? "may" : "may not";
  if (!found.some(hasFailed))
    found.unshift(
      ok(subject, `The App has the permissions that it needs. It ${workflows} change workflows.`),
    );

  const unsubscribed = Object.entries(EVENTS).flatMap(([event, name]) =>
    events.includes(event) ? [] : [name],
  );
  if (config.webhookSecret !== undefined && unsubscribed.length > 0) {
    const detail = `The App does not subscribe to: ${unsubscribed.join(", ")}. Those events are noticed late, by the sweep.`;
    found.push(warning(subject, detail, "Tick them under Permissions & events in the App's settings."));
  }
  return found;
}

async function diagnoseToken(probe: RepoProbe, ref: string): Promise<Diagnosis[]> {
  const { api, config, identity, repo, subject } = probe;
  const lacking = [];
  for (const permission of PERMISSIONS) {
    const route = TRIAL_READS[permission.key];
    if (!route) continue;
    const params = { per_page: 1, ...(route.includes("{ref}") && { ref }) };
    const reply = api.ask(repo, { route, params, reply: z.unknown() });
    if ((await nullOnStatus([403], reply)) === null) lacking.push(permission);
  }
  const found = lacking.flatMap((permission) => {
    const fix =
      permission.notFineGrained && isFineGrained(config)
        ? `A fine-grained token cannot have that. ${OTHER_CREDENTIAL}`
        : "Grant that in the token's settings.";
    return reportMissing(subject, "The token", [permission], fix);
  });

  if (!(await nullOnStatus([403], hasWriteAccess(probe, repo, identity.login)))) {
    const fix = `Give ${identity.login} the write role on ${repo}, and accept the invitation.`;
    found.unshift(failure(subject, `${identity.login} has no write access.`, fix));
  }
  if (found.some(hasFailed)) return found;
  const detail = `${identity.login} has write access, and the token reads issues, pull requests and statuses.`;
  return [ok(subject, detail), ...found];
}

function reportMissing(
  subject: string,
  holder: string,
  lacking: typeof PERMISSIONS,
  fix: string,
): Diagnosis[] {
  return lacking.map((permission) => {
    const lack = `${holder} lacks ${describePermission(permission)}`;
    return permission.without
      ? warning(subject, `${lack}, so ${permission.without}.`, fix)
      : failure(subject, `${lack}.`, fix);
  });
}

async function diagnoseAssignee({ api, config, identity, repo, subject }: RepoProbe): Promise<Diagnosis> {
  const { assignee, botNames } = identity;
  if (assignee === null) {
    return warning(
      subject,
      `An App cannot be assigned. The label "${config.label}" or a mention of @${botNames[0]} dispatches.`,
      "To dispatch by assigning too, name an ordinary account as github.assignee.",
    );
  }
  const route = "GET /repos/{owner}/{repo}/assignees/{assignee}";
  const reply = api.ask(repo, { route, params: { assignee }, reply: z.unknown() });
  // A 403 means that the Issues permission is missing, which is also reported separately.
  if (await nullOnStatus([403, 404], reply)) return ok(subject, `Issues can be assigned to ${assignee}.`);
  const fix = `Add ${assignee} to ${repo} as a collaborator, or correct github.assignee.`;
  return failure(subject, `Issues cannot be assigned to ${assignee}.`, fix);
}
