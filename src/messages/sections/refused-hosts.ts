import { allowLine, type RefusedHost } from "../../dispatch/model/refused-hosts.js";
import { paragraphs } from "../layout.js";
import { codeBlock, codeSpan } from "../safe-text.js";

export function refusedHostsSection(refused: RefusedHost[] = []): string | null {
  if (refused.length === 0) return null;
  const line = allowLine(refused);
  return paragraphs(
    `**The network refused** ${refused.map(({ host, entry }) => `${codeSpan(host)}${entry === null ? " (the service's own, which nothing allows)" : ""}`).join(", ")}.`,
    line &&
      "An agent or the repo's code chose these. To allow those that you trust, add them to `network.allow` in countersign.yaml:",
    line && codeBlock(line, "yaml"),
  );
}
