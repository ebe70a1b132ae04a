import { z } from "zod";
import type { SectionRules } from "../../config/platforms.js";
import { baseUrl, credential, text } from "../../config/schema/values.js";

const giteaSchema = z.strictObject({
  url: baseUrl.describe("The server's address, such as `https://git.example.com`."),
  token: credential.describe("An access token of the bot's user."),
  webhookSecret: credential
    .optional()
    .describe(
      "The secret that Gitea signs webhooks with. Without it, webhooks are rejected and only the sweep finds events.",
    ),
  label: text.default("countersign").describe("Adding this label dispatches an issue."),
});
export type GiteaConfig = z.infer<typeof giteaSchema>;

export const giteaSection: SectionRules<GiteaConfig> = {
  schema: giteaSchema,
  description: "The connection to a Gitea or Forgejo server. It needs at least one repo.",
  secretsIn: ({ token, webhookSecret }) => [token, webhookSecret],
};
