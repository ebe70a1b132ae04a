import { isAbsolute, posix } from "node:path";
import { PermanentError } from "../common/errors.js";
import type { GitRemote } from "./git.js";

const NETWORK_URL = /^(?:https?|ssh|git):\/\/(?!-)/;
const SCP_LIKE = /^((?:\w[\w.-]*@)?(\w[\w.-]*)):(?!:|\/\/)(.+)$/;

/** Resolves a URL from a repository's files, such as a submodule's. The token goes only to its own origin. */
export function remoteNamedBy(parent: GitRemote, written: string): GitRemote {
  const url = /^\.\.?\//.test(written) ? relativeTo(parent.url, written) : written;
  if (!isOnNetwork(url) && (isOnNetwork(parent.url) || !(isAbsolute(url) || url.startsWith("file://")))) {
    throw new PermanentError(
      `The repository names "${written}", which Countersign will not fetch. Use an https or ssh URL. ` +
        "A path is accepted only where the repository itself is one.",
    );
  }
  const { authorization, stallMs } = parent;
  if (!authorization) return { url, stallMs };
  // A service with a token usually has no ssh key.
  const { origin, hostname } = new URL(parent.url);
  const [, , host, path] = SCP_LIKE.exec(url.replace(/^ssh:\/\/(git@[\w.-]+)\//, "$1:")) ?? [];
  if (host === hostname) return { url: `${origin}/${path}`, authorization, stallMs };
  return isSameOrigin(url, parent.url) ? { url, authorization, stallMs } : { url, stallMs };
}

/** An App token covers one repository, so a submodule needs its own. Any token can read a public one. */
export function tokensFor(
  repo: string,
  repoUrl: string,
  tokenOf: (repo: string) => Promise<string>,
): (url: string) => Promise<string> {
  return async (url) => {
    const other = /([\w.-]+\/[\w.-]+?)(?:\.git)?(?:\/info\/lfs)?\/?$/.exec(new URL(url).pathname)?.[1];
    if (url === repoUrl || other === undefined) return tokenOf(repo);
    try {
      return await tokenOf(other);
    } catch (error) {
      if (!(error instanceof PermanentError)) throw error;
      return tokenOf(repo);
    }
  };
}

export function isSameOrigin(url: string, other: string): boolean {
  return /^https?:/.test(url) && URL.canParse(url) && new URL(url).origin === new URL(other).origin;
}

function isOnNetwork(url: string): boolean {
  return NETWORK_URL.test(url) || SCP_LIKE.test(url);
}

function relativeTo(parent: string, relative: string): string {
  if (URL.canParse(parent) && parent.includes("://"))
    return new URL(relative, parent.replace(/\/?$/, "/")).href;
  const [, login, , path = ""] = SCP_LIKE.exec(parent) ?? [];
  return login ? `${login}:${posix.join(path, relative)}` : posix.resolve(parent, relative);
}
