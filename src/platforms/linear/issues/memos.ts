// Linear shows HTML comments, and a session has no status comment. So the memo is the metadata of an attachment.
import { createHmac } from "node:crypto";
import { z } from "zod";
import { CredentialsError, PermanentError } from "../../../common/errors.js";
import type { Issue } from "../../../dispatch/model/issue.js";
import type { Memo } from "../../../dispatch/model/memo.js";
import { decodeMemo, encodeMemo } from "../../memo-text.js";
import type { FoundMemo, Memos } from "../../tracker.js";
import { issueFields, mutation, operation } from "../api/operation.js";
import { PAGE_INFO, pageOf, readPages } from "../api/paging.js";
import type { LinearContext } from "../context.js";

const TITLE = "Countersign";
/** A hundred attachments to the page. */
const MOST_PAGES = 30;
const KEPT_MS = 30 * 86_400_000;

const metadataSchema = z.object({ memo: z.string(), signature: z.string() });

const keepMemo =
  mutation(`mutation KeepMemo($issueId: String!, $url: String!, $state: String!, $metadata: JSONObject!) {
  attachmentCreate(
    input: { issueId: $issueId, url: $url, title: "${TITLE}", subtitle: $state, metadata: $metadata }
  ) { success }
}`);

const listMemos = operation(
  `query ListMemos($filter: AttachmentFilter!, $first: Int!, $after: String) {
    attachments(filter: $filter, orderBy: updatedAt, first: $first, after: $after) {
      nodes { metadata issue { id identifier title url } }
      ${PAGE_INFO}
    }
  }`,
  { attachments: pageOf(z.object({ metadata: z.unknown(), issue: issueFields })) },
);

export function createMemos(contextFor: (signal: AbortSignal) => LinearContext): Memos {
  return {
    async of(issue, signal) {
      const found = await list(contextFor(signal), { url: { eq: urlOf(issue) } }, 10);
      return found.map(({ memo }) => memo).toSorted((a, b) => b.revision - a.revision)[0] ?? null;
    },
    async since(time, signal) {
      const changed = time && { updatedAt: { gte: new Date(time).toISOString() } };
      return list(contextFor(signal), { title: { eq: TITLE }, ...changed }, 100);
    },
  };
}

export async function saveMemo(context: LinearContext, issue: Issue, memo: Memo): Promise<void> {
  const { api, shared, log } = context;
  const key = `linear:memo:${issue.id}`;
  if (Number(await shared.get(key)) >= memo.revision) return;
  const text = encodeMemo(memo);
  const metadata = { memo: text, signature: signatureOf(context, text) };
  try {
    await api(keepMemo, { issueId: issue.id, url: urlOf(issue), state: memo.state, metadata });
  } catch (error) {
    if (!(error instanceof PermanentError) || error instanceof CredentialsError) throw error;
    // A rejected memo must not fail the comment or status that it came with.
    log.warn({ err: error, issue: issue.identifier }, "Linear refused an issue's memo");
  }
  await shared.set(key, String(memo.revision), KEPT_MS);
}

async function list(context: LinearContext, filter: object, first: number): Promise<FoundMemo[]> {
  const attachments = await readPages(
    async (after) => (await context.api(listMemos, { filter, first, after })).attachments,
    (_last, page) => page >= MOST_PAGES,
  );
  return attachments.flatMap(({ metadata, issue }): FoundMemo[] => {
    const signed = metadataSchema.safeParse(metadata).data;
    const memo = signed && signed.signature === signatureOf(context, signed.memo) && decodeMemo(signed.memo);
    return memo ? [{ memo, findIssue: async () => ({ tracker: "linear", ...issue }) }] : [];
  });
}

/** A guest can change any attachment, so a memo counts only if it is signed with the bot's credential. */
function signatureOf({ config }: LinearContext, text: string): string {
  const secret = config.apiKey ?? config.oauth?.clientSecret ?? "";
  return createHmac("sha256", secret).update(`countersign memo ${text}`).digest("hex");
}

/** Linear keeps one attachment per URL. This URL uses the id, because the issue's own changes with its title. */
function urlOf({ id }: Issue): string {
  return `https://linear.app/issue/${id}#countersign`;
}
