// The commit status of someone else's pull request. A status belongs to a commit, so every pull request with that
// commit shows it, whatever its base and its task. It is a success only while all the open ones have passed.
import { z } from "zod";
import { dispatchIdOf } from "../dispatch/model/dispatch.js";
import { currentPass } from "../dispatch/model/grade.js";
import { pullAuditStatus, SHARED_COMMIT_STATUS } from "../messages/pull-audit.js";
import type { PullAddress } from "../stages/pull-audit/read.js";
import { findByPull, loadDispatch } from "../store/dispatches/queries.js";
import type { Services } from "./services.js";

const SUCCESS_KEPT_MS = 365 * 24 * 3_600_000;
/** The successes that one commit has been given, oldest first: the pull request of each, and the status's link. */
const successesSchema = z.array(z.object({ number: z.int(), url: z.string() }));

/** Sets the commit status from the dispatch as it now is, so the order and number of calls do not matter. */
export async function markPull(services: Services, dispatchId: string, signal: AbortSignal): Promise<void> {
  const { redis, shared, platforms } = services;
  const repo = (await loadDispatch(redis, dispatchId)).dispatch?.target?.repo;
  const host = repo && platforms.hostOf(repo);
  if (!host) return;
  await shared.exclusively(lockOf(repo), signal, async () => {
    const { dispatch } = await loadDispatch(redis, dispatchId);
    let status = dispatch && pullAuditStatus(dispatch);
    if (!status || !dispatch?.pullAudit) return;
    const { number, head } = dispatch.pullAudit;
    // A status that was set before is skipped, so each audit of one commit needs a link of its own.
    const url = `${dispatch.pullAudit.url}#audit-${dispatch.round.number}`;
    if (status.state === "success") {
      for (const other of await host.listOpenPulls(repo, signal)) {
        if (other.head !== head || other.number === number) continue;
        if (!(await hasPassed(services, { repo, number: other.number }, head))) status = SHARED_COMMIT_STATUS;
      }
    }
    if (status.state === "success") {
      const earlier = await successesOf(services, repo, head);
      if (!earlier.some((success) => success.url === url))
        await shared.set(
          successKey(repo, head),
          JSON.stringify([...earlier, { number, url }]),
          SUCCESS_KEPT_MS,
        );
    }
    await host.markAudited(repo, head, status.description, url, signal, status.state);
  });
}

/** Replaces a success that `head` got in another pull request, even one that has since closed or moved on. */
export function withdrawOthersPass(
  services: Services,
  pull: PullAddress,
  head: string,
  signal: AbortSignal,
): Promise<void> {
  const { shared, platforms } = services;
  return shared.exclusively(lockOf(pull.repo), signal, async () => {
    const success = (await successesOf(services, pull.repo, head)).at(-1);
    if (!success || success.number === pull.number || (await hasPassed(services, pull, head))) return;
    const { description, state } = SHARED_COMMIT_STATUS;
    await platforms.hostOf(pull.repo)?.markAudited(pull.repo, head, description, success.url, signal, state);
  });
}

/** The pull request may be the bot's own. */
async function hasPassed({ redis, platforms }: Services, pull: PullAddress, head: string): Promise<boolean> {
  const issue = platforms.hostOf(pull.repo)?.conversationOf({ ...pull, url: "" });
  const dispatch =
    (issue && (await loadDispatch(redis, dispatchIdOf(issue))).dispatch) ??
    (await findByPull(redis, `${pull.repo}#${pull.number}`));
  return dispatch !== null && currentPass(dispatch)?.commit === head;
}

async function successesOf(
  { shared }: Services,
  repo: string,
  commit: string,
): Promise<z.infer<typeof successesSchema>> {
  return successesSchema.parse(JSON.parse((await shared.get(successKey(repo, commit))) ?? "[]"));
}

function lockOf(repo: string): string {
  return `mark-pull:${repo.toLowerCase()}`;
}

function successKey(repo: string, commit: string): string {
  return `pull-success:${repo.toLowerCase()}:${commit}`;
}
