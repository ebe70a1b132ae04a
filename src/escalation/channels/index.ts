import type { ChannelConfig } from "../../config/schema/notify.js";
import type { Channel } from "./channel.js";
import { createDiscordChannel } from "./discord.js";
import { createPagerDutyChannel } from "./pagerduty.js";
import { createSlackChannel } from "./slack.js";
import { createTelegramChannel } from "./telegram.js";
import { createWebhookChannel } from "./webhook.js";

export function createChannel(config: ChannelConfig): Channel {
  switch (config.kind) {
    case "slack":
      return createSlackChannel(config);
    case "discord":
      return createDiscordChannel(config);
    case "telegram":
      return createTelegramChannel(config);
    case "pagerduty":
      return createPagerDutyChannel(config);
    case "webhook":
      return createWebhookChannel(config);
  }
}
