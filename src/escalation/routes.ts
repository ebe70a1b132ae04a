import { createHash } from "node:crypto";
import type { ChannelConfig } from "../config/schema/notify.js";
import type { Config } from "../config/schema/settings.js";
import type { Ping } from "./channels/channel.js";

/** With a channel's own ten mentions, this many still fit in the shortest message. */
const MAX_OWNERS = 5;

export interface ChannelRoute {
  /** Names the channel without its secret, and survives a change of its other settings. */
  key: string;
  settings: ChannelConfig;
}

/** An address may be listed more than once, such as for two escalation levels. Repeats are numbered. */
export function routesOf({ notify }: Pick<Config, "notify">): ChannelRoute[] {
  return notify.map((settings, index) => {
    const address = addressOf(settings);
    const earlier = notify.slice(0, index).filter((other) => addressOf(other) === address).length;
    const digest = createHash("sha256").update(address).digest("hex").slice(0, 12);
    return { key: `${settings.kind}-${digest}${earlier > 0 ? `-${earlier}` : ""}`, settings };
  });
}

function addressOf(channel: ChannelConfig): string {
  if (channel.kind === "telegram") return `${channel.token} ${channel.chat}`;
  return channel.kind === "pagerduty" ? channel.routingKey : channel.url;
}

export function wants({ on, causes, repos }: ChannelConfig, ping: Ping, repo: string | undefined): boolean {
  return (
    (ping.kind === "alert" ? on.includes("stuck") || on.includes("waiting") : on.includes(ping.state)) &&
    (!causes || !ping.cause || causes.includes(ping.cause)) &&
    (!repos || repos.some((name) => name.toLowerCase() === repo?.toLowerCase()))
  );
}

/** The channel's `mention` list, plus those who dispatched, if `people` has their id on this chat service. */
export function mentionsFor(
  { kind, mention }: ChannelConfig,
  people: Config["people"],
  pings: Ping[],
): string[] {
  if (kind === "pagerduty" || kind === "webhook") return mention;
  const names = new Set(pings.map(({ owner }) => owner?.toLowerCase()));
  const owners = Object.entries(people).flatMap(([name, ids]) =>
    names.has(name.toLowerCase()) ? (ids[kind] ?? []) : [],
  );
  return [...new Set([...owners.slice(0, MAX_OWNERS), ...mention])];
}
