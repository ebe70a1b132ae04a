export { startSlack } from "./slack.js";
export { startWebhookReceiver } from "./webhook-receiver.js";
