import { z } from "zod";
import { eitherKey, type SectionRules, valueFor } from "../../config/platforms.js";
import type { RepoConfig } from "../../config/schema/settings.js";
import { baseUrl, credential, someTexts, texts } from "../../config/schema/values.js";

const linearSchema = z.strictObject({
  webhookSecret: credential
    .optional()
    .describe(
      "The secret that Linear signs webhooks with. Without it, webhooks are rejected and only the sweep finds events.",
    ),
  apiKey: credential.optional().describe("The API key of the bot's user."),
  oauth: z
    .strictObject({
      clientId: credential.describe("The app's client ID."),
      clientSecret: credential.describe("The app's client secret."),
    })
    .optional()
    .describe("The client credentials of an agent app, in place of `apiKey`."),
  allow: someTexts
    .optional()
    .describe(
      "Email addresses or usernames of the only members who may direct the bot. Default: any member.",
    ),
  apiUrl: baseUrl.default("https://api.linear.app/graphql").describe("The GraphQL endpoint."),
});
export type LinearConfig = z.infer<typeof linearSchema>;

const routeSchema = z
  .strictObject({
    teams: texts.describe("Team keys or names."),
    projects: texts.describe("Project names or IDs."),
    labels: texts.describe("Label names."),
  })
  .prefault({})
  .describe(
    "The Linear issues that belong to this repo. A matching label beats a project, which beats a team.",
  );
export type LinearRoute = z.infer<typeof routeSchema>;

export function routeOf(repo: RepoConfig): LinearRoute {
  return routeSchema.parse(valueFor({ name: "linear" }, repo));
}

export const linearSection: SectionRules<LinearConfig> = {
  schema: linearSchema,
  description:
    "The connection to Linear. Give either `apiKey` or `oauth`, and at least one repo with a `linear` route.",
  route: {
    schema: routeSchema,
    example: "{ teams: [ENG] }",
    isEmptyIn: (repo) => Object.values(routeOf(repo)).flat().length === 0,
  },
  secretsIn: ({ webhookSecret, apiKey, oauth }) => [webhookSecret, apiKey, oauth?.clientSecret],
  problemsIn: (section) => eitherKey(section, "apiKey", "oauth"),
};
