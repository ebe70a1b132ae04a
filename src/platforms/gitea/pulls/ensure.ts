import { z } from "zod";
import { mergeBody } from "../../../messages/pull-edits.js";
import type { PullRequestDraft } from "../../code-host.js";
import { clip } from "../../forge/names.js";
import { type BranchPull, PullRequestWriter } from "../../forge/pull-writer.js";
import { nullOnStatus } from "../../forge/rejections.js";
import type { GiteaContext } from "../context.js";
import { ownerAndRepo } from "../names.js";

const DRAFT_PREFIX = "WIP: ";
/** The prefixes that make a draft on a server with the default settings. */
const DRAFT_PREFIXES = /^(?:(?:WIP:|\[WIP\])\s*)*/i;
/** Gitea cuts a title at 255 columns, of which a draft's prefix needs some. A wide character takes two. */
const TITLE_COLUMNS = 240;

const pullSchema = z.object({
  number: z.number(),
  html_url: z.string(),
  state: z.string(),
  title: z.string(),
  body: z.string(),
  /** `label` is the branch's name. `ref` stops being that once the branch is deleted. */
  head: z.object({ label: z.string(), repo_id: z.number() }),
  base: z.object({ repo_id: z.number() }),
});
type Pull = BranchPull & { number: number; prefix: string };

export function splitTitle(whole: string): { prefix: string; title: string } {
  const prefix = DRAFT_PREFIXES.exec(whole)?.[0] ?? "";
  return { prefix, title: whole.slice(prefix.length) };
}

export function ensurePull(context: GiteaContext, repo: string, wanted: PullRequestDraft): Promise<string> {
  return new GiteaPullWriter(context, repo, wanted).ensure();
}

class GiteaPullWriter extends PullRequestWriter<Pull> {
  constructor(
    private readonly context: GiteaContext,
    private readonly repo: string,
    wanted: PullRequestDraft,
  ) {
    // An issue's own "WIP:" would make a draft of work that has passed.
    const plain = splitTitle(wanted.title.trim()).title || wanted.branch;
    const title = clip(plain, /^[ -~]*$/.test(plain) ? TITLE_COLUMNS : TITLE_COLUMNS / 2);
    const draft = { ...wanted, title, unpassed: wanted.unpassed ?? false };
    super(context.shared, `gitea:pull:${repo.toLowerCase()}:${draft.branch}`, draft);
  }

  /** Gitea cannot filter by branch, so the long list of closed ones is read only if ours may be in it. */
  protected async list(): Promise<Pull[]> {
    const open = await this.#listOwn({ state: "open" });
    if (open.length > 0 || !(await this.hasOpenedBefore())) return open;
    return this.#listOwn({ state: "closed", poster: (await this.context.bot()).login });
  }

  protected async open(): Promise<string> {
    const { branch, base, title, body, unpassed } = this.draft;
    await this.save({ title, unpassed, drafted: unpassed });
    const text = { title: (unpassed ? DRAFT_PREFIX : "") + title, body: mergeBody("", body, title) };
    const request = this.context.api.call(pullSchema, ({ repos }) =>
      repos.repoCreatePullRequest(...ownerAndRepo(this.repo), { head: branch, base, ...text }),
    );
    const url = (await nullOnStatus([409], request))?.html_url ?? (await this.update());
    if (url === null) throw new Error(`Gitea has a pull request for ${branch}, but does not list it`);
    return url;
  }

  protected edit(pull: Pull, { body, title }: { body: string; title?: string }): Promise<Pull> {
    return this.#patch(pull, { body, title: title && pull.prefix + title });
  }

  protected async setDraft(pull: Pull, isDraft: boolean): Promise<void> {
    await this.#patch(pull, { title: (isDraft ? DRAFT_PREFIX : "") + pull.title });
  }

  async #patch({ number }: Pull, change: { body?: string; title?: string }): Promise<Pull> {
    const edited = await this.context.api.call(pullSchema, ({ repos }) =>
      repos.repoEditPullRequest(...ownerAndRepo(this.repo), number, change),
    );
    return pullOf(edited);
  }

  async #listOwn(filter: { state: "open" | "closed"; poster?: string }): Promise<Pull[]> {
    const pulls = await this.context.api.list(pullSchema, ({ repos }, paging) =>
      repos.repoListPullRequests(...ownerAndRepo(this.repo), { ...filter, ...paging }),
    );
    // A fork may have a branch of the same name.
    return pulls
      .filter(({ head, base }) => head.label === this.draft.branch && head.repo_id === base.repo_id)
      .map(pullOf);
  }
}

function pullOf({ number, html_url: url, state, title: whole, body }: z.infer<typeof pullSchema>): Pull {
  const { prefix, title } = splitTitle(whole);
  return { number, url, prefix, title, body, isOpen: state === "open", isDraft: prefix !== "" };
}
