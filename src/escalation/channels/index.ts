import type { ChannelConfig } from "../../config/schema/notify.js";
import type { Channel } from "./channel.js";
import { createDiscordChannel } from "./discord.js";
import { createPagerDutyChannel } from "./pagerduty.js";
import { createSlackChannel } from "./slack.js";
import { createTelegramChannel } from "./telegram.js";
import { createWebhookChannel } from "./webhook.js";

type Configs = { [One in ChannelConfig as One["kind"]]: One };

const CHANNELS: { [Kind in keyof Configs]: (config: Configs[Kind]) => Channel } = {
  slack: createSlackChannel,
  discord: createDiscordChannel,
  telegram: createTelegramChannel,
  pagerduty: createPagerDutyChannel,
  webhook: createWebhookChannel,
};

export function createChannel(config: ChannelConfig): Channel {
  return createOfKind(config.kind, config);
}

/** The type parameter is what lets the compiler pair a row of the table with its config. */
function createOfKind<Kind extends keyof Configs>(kind: Kind, config: Configs[Kind]): Channel {
  return CHANNELS[kind](config);
}
