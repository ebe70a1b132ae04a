import type { Logger } from "pino";
import { type Diagnosis, examining, failure, ok, warning } from "../../common/diagnosis.js";
import type { LinearConfig, RepoConfig } from "../../config/config.js";
import type { SharedState } from "../../store/shared-state.js";
import { type Api, createApi } from "./api.js";
import { listTeams } from "./diagnose-operations.js";
import { readViewer, type User } from "./operations.js";

const UNREACHABLE = "Check linear.apiUrl and this machine's network, then try again.";

interface Options {
  config: LinearConfig;
  repos: Record<string, RepoConfig>;
  shared: SharedState;
  log: Logger;
}

/** Only reads. */
export function diagnoseLinear({ repos, ...options }: Options, signal: AbortSignal): Promise<Diagnosis[]> {
  return examining("Linear", UNREACHABLE, async () => {
    const api = createApi(options);
    const { viewer } = await api(readViewer, {}, signal);
    const routes = await examining("Linear", UNREACHABLE, () => diagnoseTeams(api, repos, signal));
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

async function diagnoseTeams(api: Api, repos: Options["repos"], signal: AbortSignal): Promise<Diagnosis[]> {
  const teams: { key: string; name: string }[] = [];
  for (let after: string | null | undefined = null; after !== undefined;) {
    const page: Awaited<ReturnType<typeof listTeams.result.parse>> = await api(listTeams, { after }, signal);
    const { nodes, pageInfo } = page.teams;
    teams.push(...nodes);
    after = (pageInfo.hasNextPage && pageInfo.endCursor) || undefined;
  }
  const known = new Set(teams.flatMap(({ key, name }) => [key.toLowerCase(), name.toLowerCase()]));
  const fix = `Give the bot access to that team, or name one that it sees: ${teams.map(({ key }) => key).join(", ")}.`;
  return Object.entries(repos).flatMap(([repo, { linear }]) =>
    linear.teams.map((team) =>
      known.has(team.toLowerCase())
        ? ok(`${repo} on Linear`, `The bot sees the team ${team}.`)
        : failure(`${repo} on Linear`, `The bot sees no team ${team}.`, fix),
    ),
  );
}
