import { z } from "zod";
import { PermanentError } from "../../../common/errors.js";
import type { IssueDraft } from "../../tracker.js";
import { routeOf } from "../config.js";
import type { LinearContext } from "../context.js";
import { findLabels, findProjects, findTeams, type Named, readPlacement, type Team } from "./operations.js";
import { routeIssue } from "./routing.js";

interface IssuePlacement {
  team: Team;
  project: Named | null;
  labels: Named[];
}

/** Picks a team, project and labels that route a new issue to its repo. The parent's are tried first. */
export async function placementFor(context: LinearContext, draft: IssueDraft): Promise<IssuePlacement> {
  const parent = draft.parent && (await parentPlacement(context, draft.parent.id));
  for await (const place of candidates(context, draft.repo, parent)) {
    const { team, project } = place;
    const labels = [...place.labels];
    for (const name of draft.labels ?? []) labels.push(await labelIn(context, team, name));
    const [repo, ...rivals] = routeIssue(context.repos, {
      labels: labels.map(({ name }) => name),
      projects: project ? [project.name, project.id] : [],
      teams: [team.key, team.name],
    });
    if (repo === draft.repo && rivals.length === 0) return { team, project, labels };
  }
  throw new PermanentError(
    `A new Linear issue cannot be routed to ${draft.repo} alone. Under repos.${draft.repo}.linear, name a team that exists, and a project or label if other repos share that team.`,
  );
}

async function parentPlacement({ api, repos }: LinearContext, id: string): Promise<IssuePlacement> {
  const { issue } = await api(readPlacement, { id });
  const routes = ({ name }: Named): boolean =>
    routeIssue(repos, { labels: [name], projects: [], teams: [] }).length > 0;
  return { ...issue, labels: issue.labels.nodes.filter(routes) };
}

/** Simplest first, so that an issue gets no project or label that it does not need. */
async function* candidates(
  context: LinearContext,
  repo: string,
  parent: IssuePlacement | undefined,
): AsyncGenerator<IssuePlacement> {
  const { api, repos } = context;
  if (parent) yield parent;
  const settings = repos[repo];
  if (!settings) return;
  const route = routeOf(settings);

  const teams: Team[] = [];
  for (const name of route.teams) {
    for (const team of (await api(findTeams, { name })).teams.nodes) {
      teams.push(team);
      yield { team, project: null, labels: [] };
    }
  }
  for (const name of route.projects) {
    const filter = z.guid().safeParse(name).success ? { id: { eq: name } } : { name: { eqIgnoreCase: name } };
    for (const project of (await api(findProjects, { filter })).projects.nodes) {
      const owners = project.teams.nodes;
      const team = owners.find((owner) => teams.some(({ id }) => id === owner.id)) ?? owners[0];
      if (team) yield { team, project, labels: [] };
    }
  }
  for (const name of route.labels) {
    for (const label of (await api(findLabels, { name })).issueLabels.nodes) {
      const team = label.team ?? teams[0] ?? parent?.team;
      if (team) yield { team, project: null, labels: [label] };
    }
  }
}

async function labelIn({ api }: LinearContext, team: Team, name: string): Promise<Named> {
  const { issueLabels } = await api(findLabels, { name });
  const label = issueLabels.nodes.find((each) => each.team === null || each.team.id === team.id);
  if (label) return label;
  throw new PermanentError(
    `The Linear team ${team.key} has no label "${name}". Create it there, or leave it out.`,
  );
}
