// Swept items go through the webhook reducers, and so get the same keys and payloads.
import { isOwnId } from "../api/ids.js";
import { readPages } from "../api/paging.js";
import type { SweepContext } from "../context.js";
import { type KeyedPayload, reduceComment, reducePrompt, reduceSession } from "../webhooks/reduce.js";
import { listComments, listPrompts, listSessions } from "./operations.js";

export async function findComments({ api, bot, since }: SweepContext): Promise<KeyedPayload[]> {
  const filter = {
    since: new Date(since).toISOString(),
    bot: bot.id,
    handle: `@${bot.displayName}`,
    name: `@${bot.name}`,
  };
  const comments = await readPages(async (after) => (await api(listComments, { ...filter, after })).comments);
  return comments
    .filter(({ id, user }) => !isOwnId(id) && !(bot.app && user?.id === bot.id))
    .flatMap((data) => reduceComment({ data }) ?? []);
}

export async function findSessions({ api, bot, since }: SweepContext): Promise<KeyedPayload[]> {
  const sessions = await readPages(
    async (after) => (await api(listSessions, { after })).agentSessions,
    (last) => last.createdAt < since,
  );
  return sessions
    .filter(({ appUser, createdAt }) => appUser.id === bot.id && createdAt >= since)
    .flatMap(({ comment, sourceComment, ...session }) => {
      const agentSession = {
        ...session,
        comment: comment && { ...comment, userId: comment.user?.id },
        sourceCommentId: sourceComment?.id,
      };
      return reduceSession({ appUserId: bot.id, agentSession }) ?? [];
    });
}

export async function findPrompts({ api, bot, since }: SweepContext): Promise<KeyedPayload[]> {
  const filter = { since: new Date(since).toISOString() };
  const prompts = await readPages(
    async (after) => (await api(listPrompts, { ...filter, after })).agentActivities,
  );
  return prompts
    .filter(({ agentSession }) => agentSession.appUser.id === bot.id)
    .flatMap(({ agentSession, sourceComment, ...activity }) => {
      const agentActivity = { ...activity, sourceCommentId: sourceComment?.id };
      return reducePrompt({ appUserId: bot.id, agentSession, agentActivity }) ?? [];
    });
}
