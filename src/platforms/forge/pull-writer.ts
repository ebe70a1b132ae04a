import { z } from "zod";
import { hasOwnTitle, mergeBody, type PullText } from "../../messages/pull-edits.js";
import type { SharedState } from "../../store/shared-state.js";
import type { PullRequestDraft } from "../code-host.js";

const APPLIED_STATE_TTL_MS = 365 * 24 * 3_600_000;

export interface BranchPull extends PullText {
  url: string;
  isOpen: boolean;
  isDraft: boolean;
}

/** What we last set on a branch's pull request. Any difference from it is a person's change, and is kept. */
const appliedStateSchema = z.object({ title: z.string(), unpassed: z.boolean(), drafted: z.boolean() });
type AppliedPullState = z.infer<typeof appliedStateSchema>;

/** Opens or updates one branch's pull request, and keeps people's edits. A subclass makes the host's requests. */
export abstract class PullRequestWriter<Pull extends BranchPull> {
  constructor(
    private readonly shared: SharedState,
    private readonly key: string,
    protected readonly draft: PullRequestDraft & { unpassed: boolean },
  ) {}

  /** The branch's pull requests, newest first. */
  protected abstract list(): Promise<Pull[]>;
  /** Calls `save` before it sends the request. Returns the URL. */
  protected abstract open(): Promise<string>;
  protected abstract edit(pull: Pull, change: { body: string; title?: string }): Promise<Pull>;
  protected abstract setDraft(pull: Pull, isDraft: boolean): Promise<void>;

  async ensure(): Promise<string> {
    if (this.draft.isNew && !(await this.hasOpenedBefore())) return this.open();
    return (await this.update()) ?? this.open();
  }

  protected async hasOpenedBefore(): Promise<boolean> {
    return (await this.shared.get(this.key)) !== null;
  }

  /** Returns its URL, or `null` if the branch has no pull request of ours. */
  protected async update(): Promise<string | null> {
    const { title, unpassed } = this.draft;
    const pulls = await this.list();
    const pull = pulls.find(({ isOpen }) => isOpen);
    // A pull request that we opened just before a crash may have been closed since. Do not open a second.
    if (!pull) return pulls[0] && (await this.hasOpenedBefore()) ? pulls[0].url : null;

    const ours = await this.#lastApplied(pull);
    const isOwnTitle = hasOwnTitle(pull) ?? ours.title === pull.title;
    const retitled = isOwnTitle && pull.title !== title;
    const body = mergeBody(pull.body, this.draft.body, isOwnTitle ? title : null);
    const isChanged = retitled || pull.body !== body;
    const edited = isChanged ? await this.edit(pull, { body, ...(retitled && { title }) }) : pull;
    const applied = { ...ours, title: isOwnTitle ? title : ours.title };
    if (ours.unpassed !== unpassed) await this.#updateDraftState(edited, applied);
    else if (retitled) await this.save(applied);
    return pull.url;
  }

  protected save(applied: AppliedPullState): Promise<void> {
    return this.shared.set(this.key, JSON.stringify(applied), APPLIED_STATE_TTL_MS);
  }

  async #updateDraftState(pull: Pull, ours: AppliedPullState): Promise<void> {
    const { unpassed } = this.draft;
    const drafted = unpassed && (ours.drafted || !pull.isDraft);
    if (drafted && !pull.isDraft) {
      // Saved first. Otherwise a retry after a lost response would assume that a person made it a draft.
      await this.save({ ...ours, drafted });
      await this.setDraft(pull, true);
    }
    if (!unpassed && ours.drafted && pull.isDraft) await this.setDraft(pull, false);
    await this.save({ title: ours.title, unpassed, drafted });
  }

  /** With nothing stored, the existing title counts as ours if the new one only adds a prefix to it. */
  async #lastApplied(pull: Pull): Promise<AppliedPullState> {
    const stored = await this.shared.get(this.key);
    if (stored !== null) return appliedStateSchema.parse(JSON.parse(stored));
    const title = this.draft.title.endsWith(pull.title) ? pull.title : "";
    return { title, unpassed: false, drafted: false };
  }
}
