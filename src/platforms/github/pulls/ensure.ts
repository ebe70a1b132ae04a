import { z } from "zod";
import { messageOf } from "../../../common/errors.js";
import { hasOwnTitle, mergeBody } from "../../../messages/pull-edits.js";
import type { PullRequestDraft } from "../../code-host.js";
import { clip, splitRepo } from "../../forge/names.js";
import { RejectedError } from "../../forge/rejections.js";
import { takeWriteSlot } from "../api/create-once.js";
import type { GitHubContext } from "../context.js";

const LONGEST_TITLE = 256;
const APPLIED_STATE_TTL_MS = 365 * 24 * 3_600_000;
const NO_DRAFTS = /draft pull requests are not supported/i;

const pullSchema = z.object({
  node_id: z.string(),
  number: z.number(),
  html_url: z.string(),
  state: z.string(),
  title: z.string(),
  body: z.string().nullable(),
  draft: z.boolean().default(false),
  head: z.object({ ref: z.string() }),
});
type Pull = z.infer<typeof pullSchema>;

/** What we last set on a branch's pull request. Any difference from it is a person's change, and is kept. */
const appliedStateSchema = z.object({ title: z.string(), unpassed: z.boolean(), drafted: z.boolean() });
type AppliedPullState = z.infer<typeof appliedStateSchema>;

export async function ensurePull(
  context: GitHubContext,
  repo: string,
  wanted: PullRequestDraft,
): Promise<string> {
  const draft = { ...wanted, title: clip(wanted.title, LONGEST_TITLE), unpassed: wanted.unpassed ?? false };
  const writer = new PullRequestWriter(context, repo, draft);
  if (wanted.isNew && !(await writer.hasOpenedBefore())) return writer.open();
  return (await writer.update()) ?? writer.open();
}

class PullRequestWriter {
  readonly #key: string;

  constructor(
    private readonly context: GitHubContext,
    private readonly repo: string,
    private readonly draft: Required<Omit<PullRequestDraft, "isNew">>,
  ) {
    this.#key = `github:pull:${repo.toLowerCase()}:${draft.branch}`;
  }

  async hasOpenedBefore(): Promise<boolean> {
    return (await this.context.shared.get(this.#key)) !== null;
  }

  /** Returns its URL, or `null` if the branch has no pull request of ours. */
  async update(): Promise<string | null> {
    const { context, repo } = this;
    const { branch, title, unpassed } = this.draft;
    const params = { state: "all", head: `${splitRepo(repo).owner}:${branch}` };
    const listing = "GET /repos/{owner}/{repo}/pulls";
    const pulls = await context.api.list(repo, { route: listing, params, reply: pullSchema });
    const own = pulls.filter(({ head }) => head.ref === branch);
    const pull = own.find(({ state }) => state === "open");
    // A pull request that we opened just before a crash may have been closed since. Do not open a second.
    if (!pull) return own[0] && (await this.hasOpenedBefore()) ? own[0].html_url : null;

    const ours = await this.#lastApplied(pull);
    const passChanged = ours.unpassed !== unpassed;
    const current = { title: pull.title, body: pull.body ?? "" };
    const isOwnTitle = hasOwnTitle(current) ?? ours.title === pull.title;
    const retitled = isOwnTitle && pull.title !== title;
    const body = mergeBody(current.body, this.draft.body, isOwnTitle ? title : null);
    if (retitled || current.body !== body) {
      const route = "PATCH /repos/{owner}/{repo}/pulls/{number}";
      const change = { number: pull.number, body, ...(retitled && { title }) };
      await context.api.call(repo, { route, params: change, reply: pullSchema });
    }
    const applied = { ...ours, title: isOwnTitle ? title : ours.title };
    if (passChanged) await this.#updateDraftState(pull, applied);
    else if (retitled) await this.#save(applied);
    return pull.html_url;
  }

  async open(asDraft = this.draft.unpassed): Promise<string> {
    const { context, repo } = this;
    const { branch, base, title, unpassed } = this.draft;
    const body = mergeBody("", this.draft.body, title);
    await takeWriteSlot(context);
    await this.#save({ title, unpassed, drafted: asDraft });
    try {
      const params = { head: branch, base, title, body, draft: asDraft };
      const route = "POST /repos/{owner}/{repo}/pulls";
      return (await context.api.call(repo, { route, params, reply: pullSchema })).html_url;
    } catch (error) {
      if (!(error instanceof RejectedError)) throw error;
      if (asDraft && NO_DRAFTS.test(error.message)) return this.open(false);
      if (!error.message.includes("A pull request already exists")) throw error;
      const url = await this.update();
      if (url === null) throw new Error(`GitHub has a pull request for ${branch}, but does not list it yet`);
      return url;
    }
  }

  async #updateDraftState(pull: Pull, ours: AppliedPullState): Promise<void> {
    const { unpassed } = this.draft;
    const drafted = unpassed && (ours.drafted || !pull.draft);
    if (drafted && !pull.draft) {
      // Saved first. Otherwise a retry after a lost response would assume that a person made it a draft.
      await this.#save({ ...ours, drafted });
      await this.#mutate("convertPullRequestToDraft", pull);
    }
    if (!unpassed && ours.drafted && pull.draft) await this.#mutate("markPullRequestReadyForReview", pull);
    await this.#save({ title: ours.title, unpassed, drafted });
  }

  /** REST cannot change whether a pull request is a draft. */
  async #mutate(name: string, { node_id: id }: Pull): Promise<void> {
    const query = `mutation ($id: ID!) { ${name}(input: { pullRequestId: $id }) { pullRequest { isDraft } } }`;
    try {
      await this.context.api.query(this.repo, query, { id }, z.unknown());
    } catch (error) {
      if (!NO_DRAFTS.test(messageOf(error))) throw error;
    }
  }

  /** With nothing stored, the existing title counts as ours if the new one only adds a prefix to it. */
  async #lastApplied(pull: Pull): Promise<AppliedPullState> {
    const stored = await this.context.shared.get(this.#key);
    if (stored !== null) return appliedStateSchema.parse(JSON.parse(stored));
    const title = this.draft.title.endsWith(pull.title) ? pull.title : "";
    return { title, unpassed: false, drafted: false };
  }

  #save(applied: AppliedPullState): Promise<void> {
    return this.context.shared.set(this.#key, JSON.stringify(applied), APPLIED_STATE_TTL_MS);
  }
}
