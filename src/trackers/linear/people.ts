import type { Person } from "../../dispatch/issue.js";
import type { Api } from "./api.js";
import { unlessMissing } from "./failures.js";
import { readUser, readViewer, type User } from "./operations.js";
import type { PayloadUser } from "./payloads.js";

export interface People {
  /** The user that the credentials belong to. */
  bot(signal: AbortSignal): Promise<User>;
  isApp(id: string, signal: AbortSignal): Promise<boolean>;
  isAuthorised(id: string, signal: AbortSignal): Promise<boolean>;
}

/** Remembers only what cannot change. Rights are looked up every time. */
export function createPeople(api: Api): People {
  let bot: User | undefined;
  const apps = new Map<string, boolean>();

  async function find(id: string, signal: AbortSignal): Promise<User | null> {
    const answer = await unlessMissing(api(readUser, { id }, signal));
    if (answer) apps.set(id, answer.user.app);
    return answer?.user ?? null;
  }

  return {
    bot: async (signal) => (bot ??= (await api(readViewer, {}, signal)).viewer),
    isApp: async (id, signal) => apps.get(id) ?? (await find(id, signal))?.app ?? false,
    isAuthorised: async (id, signal) => isMember(await find(id, signal)),
  };
}

export function namesOf(bot: User): string[] {
  return [...new Set([bot.displayName, bot.name])];
}

export function isMember<Known extends Pick<User, "active" | "guest" | "app">>(
  user: Known | null,
): user is Known {
  return user !== null && user.active && !user.guest && !user.app;
}

/** Linear turns the URL of a profile into a mention. */
export function personOf({ id, name, url }: PayloadUser): Person {
  return { id, name, mention: url };
}
