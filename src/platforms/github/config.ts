import { dirname } from "node:path";
import { z } from "zod";
import { resolvePath } from "../../config/paths.js";
import { eitherKey, type SectionRules } from "../../config/platforms.js";
import { baseUrl, credential, flag, text, wholeNumber } from "../../config/schema/values.js";
import { isRsaPrivateKey } from "../../config/signing-keys.js";
import { readTextFile } from "../../config/text-file.js";
import type { YamlFile } from "../../config/yaml-file.js";

const gitHubSchema = z.strictObject({
  webhookSecret: credential
    .optional()
    .describe(
      "The secret that GitHub signs webhooks with. Without it, webhooks are rejected and only the sweep finds events.",
    ),
  token: credential.optional().describe("An access token of the bot's user."),
  app: z
    .strictObject({
      id: wholeNumber(1).describe("The App's numeric ID."),
      privateKey: credential.describe(
        "The path of the App's `.pem` file, or its text. A literal `\\n` counts as a line break.",
      ),
    })
    .optional()
    .describe("The credentials of a GitHub App, in place of `token`."),
  assignee: text
    .regex(/^[\w-]+(?:\[bot\])?$/, "Write a GitHub login, without the @.")
    .optional()
    .describe(
      "Assigning or mentioning this login dispatches an issue. Default: the token's user. An App cannot be assigned.",
    ),
  label: text.default("countersign").describe("Adding this label dispatches an issue."),
  stateLabels: flag.default(false).describe("Whether to keep a `countersign:STATE` label on each issue."),
  apiUrl: baseUrl
    .default("https://api.github.com")
    .describe("The API's address. For GitHub Enterprise Server, `https://HOST/api/v3`."),
  writesPerMinute: wholeNumber(1)
    .default(60)
    .describe(
      "The most comments, reactions, pull requests and statuses to create in a minute, across all nodes. GitHub allows 80.",
    ),
  writesPerHour: wholeNumber(1).default(450).describe("The same limit for an hour. GitHub allows 500."),
});
export type GitHubConfig = z.infer<typeof gitHubSchema>;

export const gitHubSection: SectionRules<GitHubConfig> = {
  schema: gitHubSchema,
  description: "The connection to GitHub. Give either `token` or `app`, and at least one repo.",
  secretsIn: ({ webhookSecret, token, app }) => [webhookSecret, token, app?.privateKey],
  problemsIn: (section) => eitherKey(section, "token", "app"),
  readKeyFiles: readPrivateKey,
};

async function readPrivateKey(
  section: GitHubConfig,
  yaml: YamlFile,
): Promise<{ section: GitHubConfig; files: string[] }> {
  const { app } = section;
  if (!app) return { section, files: [] };
  const path = ["github", "app", "privateKey"];
  const file = app.privateKey.includes("-----BEGIN") ? null : resolvePath(app.privateKey, dirname(yaml.file));
  const privateKey = file === null ? app.privateKey.replace(/(?:\\r)?\\n/g, "\n") : await readTextFile(file);
  if (privateKey === undefined) {
    const message =
      "This is neither PEM text nor a file that exists. Give the App's .pem file or its contents.";
    throw yaml.error([{ path, message }]);
  }
  if (!isRsaPrivateKey(privateKey)) {
    const message = "This is not an RSA private key. Give the whole .pem file from the App's settings.";
    throw yaml.error([{ path, message }]);
  }
  return { section: { ...section, app: { ...app, privateKey } }, files: file === null ? [] : [file] };
}
