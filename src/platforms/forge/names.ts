// This folder holds what is the same on the hosts whose repos have their own issues and pull requests.
import { PermanentError } from "../../common/errors.js";
import { pullName } from "../../dispatch/model/dispatch.js";
import type { Issue, Person } from "../../dispatch/model/issue.js";

export const STATUS_CONTEXT = "countersign/audit";

/** Code hosts ignore case in logins, labels and repo names. */
export function sameName(a: string, b: string | null): boolean {
  return a.toLowerCase() === b?.toLowerCase();
}

export function splitRepo(fullName: string): { owner: string; repo: string } {
  const [, owner, repo] = /^([^/]+)\/([^/]+)$/.exec(fullName) ?? [];
  if (!owner || !repo)
    throw new PermanentError(`"${fullName}" is not a hosted repo's name. Write it as owner/name.`);
  return { owner, repo };
}

export function addressOf({ identifier }: Issue): { repo: string; number: number } {
  const [, repo, number] = /^(.+)#(\d+)$/.exec(identifier) ?? [];
  if (!repo || !number)
    throw new PermanentError(`"${identifier}" is not a hosted repo's issue. Write it as owner/name#12.`);
  return { repo, number: Number(number) };
}

export function nameAt(url: string): string | undefined {
  const [, repo, kind, number] = /\/([\w.-]+\/[\w.-]+)\/(issues|pulls?)\/(\d+)(?:[/?#]|$)/.exec(url) ?? [];
  return repo && (kind === "issues" ? `${repo}#${number}` : pullName(repo, Number(number)));
}

export function isOurBranch(branch: string): boolean {
  return branch.startsWith("countersign/");
}

export function commentUrl({ url }: Issue, id: string): string {
  return `${url}#issuecomment-${id}`;
}

export function personOf({ id, login }: { id: number; login: string }): Person {
  return { id: String(id), name: login, mention: `@${login}` };
}

export function clip(text: string, most: number): string {
  const characters = Array.from(text);
  return characters.length <= most ? text : `${characters.slice(0, most - 1).join("")}…`;
}
