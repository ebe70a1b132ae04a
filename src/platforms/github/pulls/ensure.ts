import { z } from "zod";
import { messageOf } from "../../../common/errors.js";
import { mergeBody } from "../../../messages/pull-edits.js";
import type { PullRequestDraft } from "../../code-host.js";
import { clip, splitRepo } from "../../forge/names.js";
import { type BranchPull, PullRequestWriter } from "../../forge/pull-writer.js";
import { RejectedError } from "../../forge/rejections.js";
import { takeWriteSlot } from "../api/create-once.js";
import type { GitHubContext } from "../context.js";

const LONGEST_TITLE = 256;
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
type Pull = BranchPull & { id: string; number: number };

export function ensurePull(context: GitHubContext, repo: string, wanted: PullRequestDraft): Promise<string> {
  return new GitHubPullWriter(context, repo, wanted).ensure();
}

class GitHubPullWriter extends PullRequestWriter<Pull> {
  constructor(
    private readonly context: GitHubContext,
    private readonly repo: string,
    wanted: PullRequestDraft,
  ) {
    const draft = { ...wanted, title: clip(wanted.title, LONGEST_TITLE), unpassed: wanted.unpassed ?? false };
    super(context.shared, `github:pull:${repo.toLowerCase()}:${draft.branch}`, draft);
  }

  protected async list(): Promise<Pull[]> {
    const { context, repo } = this;
    const { branch } = this.draft;
    const params = { state: "all", head: `${splitRepo(repo).owner}:${branch}` };
    const route = "GET /repos/{owner}/{repo}/pulls";
    const pulls = await context.api.list(repo, { route, params, reply: pullSchema });
    return pulls.filter(({ head }) => head.ref === branch).map(pullOf);
  }

  protected async open(asDraft = this.draft.unpassed): Promise<string> {
    const { context, repo } = this;
    const { branch, base, title, unpassed } = this.draft;
    const body = mergeBody("", this.draft.body, title);
    await takeWriteSlot(context);
    await this.save({ title, unpassed, drafted: asDraft });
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

  protected async edit({ number }: Pull, change: { body: string; title?: string }): Promise<Pull> {
    const route = "PATCH /repos/{owner}/{repo}/pulls/{number}";
    const params = { number, ...change };
    return pullOf(await this.context.api.call(this.repo, { route, params, reply: pullSchema }));
  }

  /** REST cannot change whether a pull request is a draft. */
  protected async setDraft({ id }: Pull, isDraft: boolean): Promise<void> {
    const name = isDraft ? "convertPullRequestToDraft" : "markPullRequestReadyForReview";
    const query = `mutation ($id: ID!) { ${name}(input: { pullRequestId: $id }) { pullRequest { isDraft } } }`;
    try {
      await this.context.api.query(this.repo, query, { id }, z.unknown());
    } catch (error) {
      if (!NO_DRAFTS.test(messageOf(error))) throw error;
    }
  }
}

function pullOf(pull: z.infer<typeof pullSchema>): Pull {
  const { node_id: id, number, html_url: url, state, title, body, draft } = pull;
  return { id, number, url, title, body: body ?? "", isOpen: state === "open", isDraft: draft };
}
