// Gitea's webhooks do not say which assignee or label changed. The issue's timeline does.
import { WRITE_TTL_MS } from "../../forge/create-once.js";
import { sameName } from "../../forge/names.js";
import type { GiteaContext } from "../context.js";
import { listTimeline, type TimelineEntry } from "../issues/requests.js";
import type { GiteaUser } from "../names.js";
import type { PayloadOf } from "./payload.js";

/** How long before a webhook's time its timeline entry may have been written. */
const TOLERANCE_MS = 2000;

type Toggle = Pick<PayloadOf<"toggled">, "trigger" | "added">;

/** Null unless the entry is about the bot's assignment or its label. */
export function toggleIn(entry: TimelineEntry, bot: GiteaUser, label: string): Toggle | null {
  if (entry.type === "assignees" && entry.assignee?.id === bot.id)
    return { trigger: "assignment", added: !entry.removed_assignee };
  if (entry.type === "label" && sameName(label, entry.label?.name ?? null))
    return { trigger: "label", added: entry.body === "1" };
  return null;
}

/** Null if the webhook is about another assignee or label. Each timeline entry is matched with one webhook at most. */
export async function toggleBehind(
  context: GiteaContext,
  change: PayloadOf<"changed">,
): Promise<PayloadOf<"toggled"> | null> {
  const { config, shared, signal } = context;
  const { issue, at, sender, text, trigger, present, key } = change;
  const bot = await context.bot();
  const added = present.some((name) => sameName(name, trigger === "label" ? config.label : bot.login));
  for (const entry of await listTimeline(context, issue, at - TOLERANCE_MS)) {
    const toggle = toggleIn(entry, bot, config.label);
    const time = Date.parse(entry.created_at);
    // The webhook for an assignment that is made with a new issue is dated 1970.
    if (at > 0 && time > at) break;
    if (toggle?.trigger !== trigger || toggle.added !== added || entry.user?.id !== sender?.id) continue;
    const isOurs = await shared.exclusively(matchKey(entry), signal, async () => {
      const matched = await shared.get(matchKey(entry));
      if (matched === null) await shared.set(matchKey(entry), key, WRITE_TTL_MS);
      return (matched ?? key) === key;
    });
    if (isOurs) return { action: "toggled", ...toggle, issue, at: time, sender, text };
  }
  return null;
}

export async function cameByWebhook({ shared }: GiteaContext, entry: TimelineEntry): Promise<boolean> {
  return (await shared.get(matchKey(entry))) !== null;
}

function matchKey({ id }: TimelineEntry): string {
  return `gitea:timeline:${id}`;
}
