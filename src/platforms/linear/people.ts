import { LRUCache } from "lru-cache";
import type { Person } from "../../dispatch/model/issue.js";
import type { LinearApi } from "./api/client.js";
import { unlessMissing } from "./api/errors.js";
import { readUser, readViewer, type User } from "./api/operations.js";
import type { PayloadUser } from "./webhooks/schemas.js";

type UserAccess = Pick<User, "displayName" | "email" | "active" | "guest" | "app">;

export interface People {
  /** The user that the credentials belong to. */
  bot(signal: AbortSignal): Promise<User>;
  isApp(person: Person, signal: AbortSignal): Promise<boolean>;
  isAuthorised(person: Person, signal: AbortSignal): Promise<boolean>;
  /** Supplies the user for one event's sender when another query already returned it, which saves a lookup. */
  cacheSender(sender: Person, user: User): void;
  /** Like `isAuthorised`, for a user who has just been fetched. */
  mayDirect(this: void, user: UserAccess | null): boolean;
}

/** Caches only what cannot change. Permissions are looked up for every event. */
export function createPeople(api: LinearApi, allow?: string[]): People {
  let bot: User | undefined;
  const apps = new LRUCache<string, boolean>({ max: 10_000 });
  // Keyed by the `Person` object, which is unique to an event, so a lookup never serves a later event.
  const justRead = new WeakMap<Person, User | null>();
  const asking = new Map<string, Promise<User | null>>();

  async function find(id: string, signal: AbortSignal): Promise<User | null> {
    const answer = await unlessMissing(api(readUser, { id }, signal));
    if (answer) apps.set(id, answer.user.app);
    return answer?.user ?? null;
  }

  /** One delegation fires two webhooks at once, and they can share a look-up. */
  function lookUp(id: string, signal: AbortSignal): Promise<User | null> {
    const answer = asking.get(id) ?? find(id, signal).finally(() => asking.delete(id));
    asking.set(id, answer);
    return answer;
  }

  function mayDirect(user: UserAccess | null): boolean {
    if (user === null || !user.active || user.guest || user.app) return false;
    return allow?.some((entry) => isNamedBy(entry, user)) ?? true;
  }

  return {
    mayDirect,
    bot: async (signal) => (bot ??= (await api(readViewer, {}, signal)).viewer),
    cacheSender(sender, user) {
      apps.set(user.id, user.app);
      justRead.set(sender, user);
    },
    async isApp(person, signal) {
      if (!apps.has(person.id)) justRead.set(person, await lookUp(person.id, signal));
      return apps.get(person.id) ?? false;
    },
    async isAuthorised(person, signal) {
      const user = justRead.get(person);
      justRead.delete(person);
      return mayDirect(user === undefined ? await lookUp(person.id, signal) : user);
    },
  };
}

export function namesOf(bot: User): string[] {
  return [...new Set([bot.displayName, bot.name])];
}

/** Anyone can take any full name, or a username that looks like an address, so neither is matched. */
function isNamedBy(entry: string, { email, displayName }: UserAccess): boolean {
  const name = entry.replace(/^@/, "");
  return foldCase(name) === foldCase(name.includes("@") ? email : displayName);
}

/** `toLowerCase` alone would turn the Kelvin sign into a k, and so let one name pass for another. */
function foldCase(text: string): string {
  return text.replace(/\p{Lu}/gu, (letter) =>
    letter.toLowerCase().toUpperCase() === letter ? letter.toLowerCase() : letter,
  );
}

/** Linear turns the URL of a profile into a mention. */
export function personOf({ id, name, url }: PayloadUser): Person {
  return { id, name, mention: url };
}
