import { diagnoseSafely, type Diagnosis, failure, ok, skipped, warning } from "../../common/diagnosis.js";
import type { RepoConfig } from "../../config/schema/settings.js";
import type { DiagnoseOptions } from "../platform.js";
import { createApi, type LinearApi } from "./api/client.js";
import { readViewer, type User } from "./api/operations.js";
import { type LinearConfig, routeOf } from "./config.js";
import { findTeams } from "./issues/operations.js";

const UNREACHABLE = "Check linear.apiUrl and this machine's network, then try again.";

type Repos = Record<string, RepoConfig>;

/** Requesting a new token may revoke the service's, so an app is checked with the token that is kept in Redis. */
export async function diagnoseLinear(options: DiagnoseOptions<LinearConfig>): Promise<Diagnosis[]> {
  const { config, repos, stored, log, signal } = options;
  const shared = config.oauth ? stored : options.shared;
  if (!shared) return [skipped("Linear", "The app's token is kept in Redis.")];
  return diagnoseSafely("Linear", UNREACHABLE, async () => {
    const api = createApi({ config, shared, log });
    const { viewer } = await api(readViewer, {}, signal);
    const routes = await diagnoseSafely("Linear", UNREACHABLE, () => diagnoseTeams(api, repos, signal));
    return [diagnoseBot(viewer), ...routes];
  });
}

function diagnoseBot({ displayName, active, guest, app }: User): Diagnosis {
  if (!active)
    return failure("Linear", `${displayName} is suspended.`, "Have an admin restore the bot's account.");
  if (guest) {
    const detail = `${displayName} is a guest, and can be assigned only in its own teams.`;
    return warning("Linear", detail, "Make it a member, or add it to each team that dispatches.");
  }
  return ok("Linear", `Signed in as ${displayName}. Issues can be ${app ? "delegated" : "assigned"} to it.`);
}

async function diagnoseTeams(api: LinearApi, repos: Repos, signal: AbortSignal): Promise<Diagnosis[]> {
  const found: Diagnosis[] = [];
  for (const [repo, settings] of Object.entries(repos)) {
    const subject = `${repo} on Linear`;
    const fix = `Correct repos.${repo}.linear.teams, or give the bot access to that team.`;
    for (const name of routeOf(settings).teams) {
      const { teams } = await api(findTeams, { name }, signal);
      found.push(
        teams.nodes.length > 0
          ? ok(subject, `The bot sees the team ${name}.`)
          : failure(subject, `The bot sees no team ${name}.`, fix),
      );
    }
  }
  return found;
}
