import { z } from "zod";
import type { Issue } from "../../../dispatch/model/issue.js";
import { editedPart } from "../../edits.js";
import { personOf } from "../../forge/names.js";
import { checkResultPayload, pullEventOf } from "../../forge/pull-events.js";
import { nullOnStatus } from "../../forge/rejections.js";
import type { Ignored, PullEvent, TrackerEvent } from "../../tracker.js";
import type { GiteaContext } from "../context.js";
import { pathOf, withConfiguredName } from "../issues/requests.js";
import { ownerAndRepo } from "../names.js";
import { checkLaterEdits } from "../sweep/later-text.js";
import type { GiteaIssuePayload, GiteaPayload } from "./payload.js";
import { toggleBehind } from "./toggles.js";

const ACTIONS_USER_ID = -2;

export async function interpret(
  context: GiteaContext,
  payload: GiteaPayload,
): Promise<TrackerEvent | PullEvent | Ignored> {
  const bot = await context.bot();
  const rename = (name: string): Promise<string> => withConfiguredName(context, name);
  switch (payload.action) {
    case "pull":
      if (payload.pusher?.id !== bot.id) return pullEventOf(payload, rename);
      return {
        kind: "ignored",
        issue: payload.names[0] ?? null,
        reason: "own_write",
        detail: "The bot pushed this itself.",
      };
    case "check-failed":
    case "check-passed": {
      const branches = await branchesAt(context, payload.repo, payload.commit);
      const result = checkResultPayload(payload.repo, branches, payload.action === "check-failed");
      return pullEventOf(result ?? { names: [] }, rename);
    }
    case "changed": {
      const toggle = await toggleBehind(context, payload);
      if (toggle) return eventOf(toggle, bot.login);
      const detail =
        payload.trigger === "label"
          ? `Another label changed, and the bot's is "${context.config.label}".`
          : `Another assignee changed, and the bot is ${bot.login}.`;
      return { kind: "ignored", issue: payload.issue.identifier, reason: "not_for_the_bot", detail };
    }
    case "commented-on-pull": {
      const issue = {
        ...payload.issue,
        identifier: await rename(payload.issue.identifier),
      };
      if (await isInConversation(context, issue, payload.comment.id))
        return eventOf({ ...payload, issue }, bot.login);
      return { kind: "pull", names: [issue.identifier] };
    }
    default: {
      const event = eventOf(payload, bot.login);
      if (
        !("readLater" in payload) ||
        !payload.readLater ||
        event.kind === "ignored" ||
        event.kind === "withdrawal"
      )
        return event;
      return checkLaterEdits(context, event, payload.readLater.author);
    }
  }
}

/** The token's user counts as a person, since the token may be someone's own. Our writes are known by their marker. */
function eventOf(
  payload: Exclude<GiteaIssuePayload, { action: "changed" }>,
  botName: string,
): TrackerEvent | Ignored {
  const { issue, at, sender } = payload;
  function ignored(reason: Ignored["reason"], detail: string): Ignored {
    return { kind: "ignored", issue: issue.identifier, reason, detail };
  }

  // Stopping is always safe, so anyone may cause it, including a bot that closes stale issues.
  if (payload.action === "closed") return { kind: "withdrawal", issue, at, cause: "closed" };
  if (payload.action === "toggled" && !payload.added)
    return {
      kind: "withdrawal",
      issue,
      at,
      cause: payload.trigger === "label" ? "unlabelled" : "unassigned",
    };
  if (sender?.id === ACTIONS_USER_ID) return ignored("other_bot", `${sender.login} is a bot.`);
  if (!sender || sender.id <= 0) return ignored("unknown_sender", "Gitea did not say who did this.");

  const act = { issue, at, by: personOf(sender) };
  const botNames = [botName];
  switch (payload.action) {
    case "toggled":
      return { kind: "request", ...act, trigger: payload.trigger, text: payload.text };
    case "opened":
      return { kind: "opening", ...act, botNames, text: payload.text };
    case "edited":
      return { kind: "edit", ...act, text: editedPart(payload) };
    case "commented":
    case "commented-on-pull": {
      const remark = { ...payload.comment, author: sender.login };
      const location = payload.action === "commented" ? { text: payload.text } : { onPullRequest: true };
      return { kind: "comment", ...act, remark, botNames, addressed: false, ...location };
    }
    default:
      return ignored("own_write", "The text ends with Countersign's marker.");
  }
}

/** A status's webhook names only the commit. */
async function branchesAt({ api }: GiteaContext, repo: string, commit: string): Promise<string[]> {
  const reply = z.array(z.object({ ref: z.string(), object: z.object({ sha: z.string() }) }));
  const request = api.call(reply, ({ repos }) => repos.repoListGitRefs(...ownerAndRepo(repo), "heads/"));
  return ((await nullOnStatus([404], request)) ?? [])
    .filter(({ object }) => object.sha === commit)
    .map(({ ref }) => ref.replace("refs/heads/", ""));
}

/** A reply in a review's thread has the same webhook, but the API has no content for it. It is read with its review. */
async function isInConversation({ api }: GiteaContext, pull: Issue, id: string): Promise<boolean> {
  const [owner, repo] = pathOf(pull);
  const request = api.call(z.object({}).nullish(), ({ repos }) =>
    repos.issueGetComment(owner, repo, Number(id)),
  );
  return Boolean(await nullOnStatus([404], request));
}
