import { z } from "zod";
import type { Issue } from "../../../dispatch/model/issue.js";
import { readWhole } from "../../bodies.js";
import { download } from "../../forge/download.js";
import type { GiteaContext } from "../context.js";

const UUID = "[\\da-f]{8}(?:-[\\da-f]{4}){3}-[\\da-f]{12}";
/** The editor writes these in Markdown links, and in the `src` of images and videos. */
const RELATIVE_LINK = new RegExp(`(?<=\\]\\(|src=["'])/?(?=attachments/${UUID})`, "g");
const ATTACHMENT_PATH = new RegExp(`^(?:/[\\w.-]+/[\\w.-]+)?/attachments/(${UUID})$`);

export const assetsSchema = z
  .array(z.object({ name: z.string(), uuid: z.string(), created_at: z.string() }))
  .nullish();

/** Makes links to attachments absolute, and adds a link for each attached file that the text does not mention. */
export function withAttachments(
  site: string,
  { body, assets }: { body: string; assets?: z.infer<typeof assetsSchema> },
): string {
  const unlinked = (assets ?? [])
    .filter(({ uuid }) => !body.includes(uuid))
    .map(
      ({ name, uuid }) =>
        `Attached: [${name.replace(/[^\p{L}\p{N}._-]+/gu, "-")}](${site}/attachments/${uuid})`,
    );
  return [body.replace(RELATIVE_LINK, () => `${site}/`), ...unlinked.toSorted()].filter(Boolean).join("\n\n");
}

/** The server's addresses: the configured one, and the one that it gives people, which differs behind a proxy. */
export function sitesOf(configured: string, { tracker, url }: Issue): string[] {
  const [, shown] = /^(.+)\/[^/]+\/[^/]+\/(?:issues|pulls)\/\d+$/.exec(url) ?? [];
  return tracker === "gitea" && shown ? [configured, shown] : [configured];
}

/** Only the file's id is taken from the link, so the token goes to the configured address alone. */
export async function fetchAttachment(
  { config, signal }: GiteaContext,
  issue: Issue,
  link: string,
  maxBytes: number,
): Promise<Buffer | null> {
  const site = sitesOf(config.url, issue).find((one) => link.startsWith(`${one}/`));
  const id = site && ATTACHMENT_PATH.exec(link.slice(site.length))?.[1];
  if (!id) return null;
  return readWhole(
    await download(new URL(`${config.url}/attachments/${id}`), config.token, signal),
    maxBytes,
  );
}
