// Whoever may push to a repo may direct the bot there. Gitea has no request that answers this: the one for a user's
// permission needs an admin, and says `none` for a team's write access. So the answer starts from the possible
// assignees, who are the writers plus the members of teams that may only read or triage.
import { z } from "zod";
import { splitRepo } from "../forge/names.js";
import { nullOnStatus } from "../forge/rejections.js";
import type { GiteaContext } from "./context.js";
import { type GiteaUser, ownerAndRepo, userSchema } from "./names.js";

const HIDDEN = [403, 404];
const ADMIN = ["admin", "owner"];

const teamSchema = z.object({
  id: z.number(),
  name: z.string(),
  permission: z.string(),
  units_map: z.record(z.string(), z.string()).nullish(),
});
type Team = z.infer<typeof teamSchema>;

/** False unless the server shows that the user may push. */
export async function mayDirect(context: GiteaContext, repo: string, user: GiteaUser): Promise<boolean> {
  const assignees = await context.api.call(z.array(userSchema).nullable(), ({ repos }) =>
    repos.repoGetAssignees(...ownerAndRepo(repo)),
  );
  // Matched by id, because a login can pass to another person.
  const login = assignees?.find(({ id }) => id === user.id)?.login;
  if (login === undefined) return false;

  const { writing, others } = await teamsOf(context, repo);
  const isIn = async (team: Team): Promise<boolean | undefined> =>
    (await membersOf(context, team))?.some(({ id }) => id === user.id);
  let mayBeReader = false;
  for (const team of others) mayBeReader ||= (await isIn(team)) ?? true;
  if (!mayBeReader) return true;
  for (const team of writing) if (await isIn(team)) return true;

  const permission = await permissionOf(context, repo, login);
  if (ADMIN.includes(permission ?? "")) return true;
  // A team from an older server can have `write` as a whole, and yet no access to the code.
  if (permission === "write" && others.every((team) => team.permission !== "write")) return true;
  return ownsOrganisation(context, repo, login);
}

/** What one read needs to know about who wrote a text. */
export interface Authorship {
  isWriter(user: GiteaUser | null): Promise<boolean>;
  /** Whether a team that may not push may write to issues. Its members can edit anyone's text, and the API does not say who did. */
  outsidersEditAll(): Promise<boolean>;
}

/** Caches for one read only, so that revoked access takes effect at the next. */
export function authorshipIn(context: GiteaContext, repo: string): Authorship {
  const answers = new Map<number, boolean>();
  let editAll: boolean | undefined;
  return {
    async isWriter(user) {
      if (!user) return false;
      const answer = answers.get(user.id) ?? (await mayDirect(context, repo, user));
      answers.set(user.id, answer);
      return answer;
    },
    async outsidersEditAll() {
      editAll ??= (await teamsOf(context, repo)).others.some(({ units_map: units }) =>
        [units?.["repo.issues"], units?.["repo.pulls"]].includes("write"),
      );
      return editAll;
    },
  };
}

/** Says which writers `mayDirect` would reject for lack of proof, and the fix. Null if there are none. */
export async function whyAuthorisationIsBlind(context: GiteaContext, repo: string): Promise<string | null> {
  const { writing, others } = await teamsOf(context, repo);
  if (others.length === 0) return null;
  const bot = await context.bot();
  const cause = `${repo} has teams that may not push (${namesOf(others)})`;

  const hidden: Team[] = [];
  for (const team of writing)
    if (team.permission !== "owner" && !(await membersOf(context, team))) hidden.push(team);
  if (hidden.length > 0)
    return `${cause}, and ${bot.login} cannot see who is in those that may (${namesOf(hidden)}), so their members may be ignored. Add ${bot.login} to: ${namesOf(hidden)}.`;

  if (ADMIN.includes((await permissionOf(context, repo, bot.login)) ?? "")) return null;
  const collaborators = await context.api.list(userSchema, ({ repos }, paging) =>
    repos.repoListCollaborators(...ownerAndRepo(repo), paging),
  );
  if (collaborators.every(({ id }) => id === bot.id)) return null;
  return `${cause}, and ${bot.login} cannot see its collaborators' roles, so they may be ignored. Make ${bot.login} an administrator of the repo, or put them in a team that may push.`;
}

async function teamsOf({ api }: GiteaContext, repo: string): Promise<{ writing: Team[]; others: Team[] }> {
  const request = api.call(z.array(teamSchema).nullable(), ({ repos }) =>
    repos.repoListTeams(...ownerAndRepo(repo)),
  );
  // The answer for a user's repo is 405.
  const teams = (await nullOnStatus([405], request)) ?? [];
  return { writing: teams.filter(mayPush), others: teams.filter((team) => !mayPush(team)) };
}

function mayPush({ permission, units_map: units }: Team): boolean {
  return ADMIN.includes(permission) || ["write", ...ADMIN].includes(units?.["repo.code"] ?? "");
}

function namesOf(teams: Team[]): string {
  return teams.map(({ name }) => name).join(", ");
}

/** Null unless the bot is in the team, or owns its organisation. */
function membersOf({ api }: GiteaContext, { id }: Team): Promise<GiteaUser[] | null> {
  return nullOnStatus(
    HIDDEN,
    api.list(userSchema, ({ teams }, paging) => teams.orgListTeamMembers(id, paging)),
  );
}

async function permissionOf({ api }: GiteaContext, repo: string, login: string): Promise<string | undefined> {
  const request = api.call(z.object({ permission: z.string() }), ({ repos }) =>
    repos.repoGetRepoPermissions(...ownerAndRepo(repo), encodeURIComponent(login)),
  );
  return (await nullOnStatus(HIDDEN, request))?.permission;
}

async function ownsOrganisation({ api }: GiteaContext, repo: string, login: string): Promise<boolean> {
  const request = api.call(z.object({ is_owner: z.boolean() }), ({ users }) =>
    users.orgGetUserPermissions(encodeURIComponent(login), encodeURIComponent(splitRepo(repo).owner)),
  );
  return (await nullOnStatus(HIDDEN, request))?.is_owner ?? false;
}
