export { startDiscord } from "./discord.js";
export { startPagerDuty } from "./pagerduty.js";
export { startSlack } from "./slack.js";
export { startTelegram } from "./telegram.js";
export { startWebhookReceiver } from "./webhook-receiver.js";
