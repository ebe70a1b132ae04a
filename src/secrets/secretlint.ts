import type { Secret } from "./secret.js";

const RULE_PREFIX = "@secretlint/secretlint-rule-";

const LEFT_OUT = new Set([
  // It would let the scanned text switch the scan off.
  "filter-comments",
  // These take any password in a URL for a real one. The shapes look at the host and the password.
  "basicauth",
  "database-connection-string",
  // It reads from the disk, and the key in a service account's file is found as a private key.
  "gcp",
]);

const NAMES: Record<string, string> = {
  aws: "an AWS secret access key",
  npm: "an npm token",
  slack: "a Slack credential",
  openai: "an OpenAI API key",
  anthropic: "an Anthropic API key",
  linear: "a Linear credential",
  privatekey: "a private key",
  sendgrid: "a SendGrid API key",
  shopify: "a Shopify token",
  github: "a GitHub token",
  "1password": "a 1Password token",
};

/** Secretlint takes quadratic time in the number of its reports, so it gets a long text in pieces. */
const PIECE = 48_000;
/** More than the longest match of any rule. */
const OVERLAP = 12_000;

/** Loads secretlint, which most commands never need. */
export async function loadSecretlint(): Promise<(text: string) => Promise<Secret[]>> {
  const [{ lintSource }, preset, { secretLintProfiler }] = await Promise.all([
    import("@secretlint/core"),
    import("@secretlint/secretlint-rule-preset-recommend"),
    import("@secretlint/profiler"),
  ]);
  // The profiler has no switch and keeps every mark, which a long-running service cannot afford.
  secretLintProfiler.mark = () => undefined;
  const rules = preset.rules
    .map((rule) => ({ id: rule.meta.id.replace(RULE_PREFIX, ""), rule }))
    .filter(({ id }) => !LEFT_OUT.has(id));

  async function scanPiece(piece: string): Promise<Secret[]> {
    // Secretlint drops a leading byte order mark, which would shift every range.
    const content = piece.replace(/^\uFEFF/, " ");
    const { messages } = await lintSource({
      source: { content, filePath: "text", contentType: "text" },
      options: { config: { rules }, noPhysicFilePath: true },
    });
    return messages
      .filter(({ range }) => range[0] < PIECE)
      .map(({ ruleId, range, data }) => ({
        // The AWS rule's range starts at the key's name, and so misses the end of its value.
        value: ruleId === "aws" ? String(Object.values(data ?? {})[0]) : content.slice(...range),
        what: NAMES[ruleId] ?? "a credential",
      }));
  }

  return async (text) => {
    const found: Secret[][] = [];
    for (let start = 0; start < text.length; start += PIECE) {
      found.push(await scanPiece(text.slice(start, start + PIECE + OVERLAP)));
    }
    return found.flat();
  };
}
