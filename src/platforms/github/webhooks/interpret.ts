import type { IssueText, Person, Trigger, Withdrawal } from "../../../dispatch/model/issue.js";
import { editedPart } from "../../edits.js";
import { personOf, sameName } from "../../forge/names.js";
import type { Ignored, TrackerEvent } from "../../tracker.js";
import type { Identity } from "../api/auth.js";
import type { IssuePayload } from "./payload.js";

/** The account that GitHub shows in place of a deleted or unknown one. */
const GHOST = "ghost";

export function interpret(payload: IssuePayload, us: Identity, label: string): TrackerEvent | Ignored {
  const { issue, at } = payload;
  const { botNames } = us;

  function ignored(reason: Ignored["reason"], detail: string): Ignored {
    return { kind: "ignored", issue: issue.identifier, reason, detail };
  }

  // Stopping is always safe, so anyone may cause it, including a bot that closes stale issues.
  function withdrawal(cause: Withdrawal): TrackerEvent {
    return { kind: "withdrawal", issue, at, cause };
  }

  // With a personal token, that user's actions count as a person's. Our own writes are known by their marker.
  function ifByPerson(toEvent: (by: Person) => TrackerEvent): TrackerEvent | Ignored {
    const { sender } = payload;
    if (!sender || sameName(GHOST, sender.login))
      return ignored("unknown_sender", "GitHub did not say who did this.");
    const { login, type } = sender;
    if (type !== "Bot") return toEvent(personOf(sender));
    if (us.is(sender)) return ignored("own_write", "The App did this itself.");
    return ignored("other_bot", `${login} is a bot.`);
  }

  function request(trigger: Trigger, text: IssueText): TrackerEvent | Ignored {
    return ifByPerson((by) => ({ kind: "request", trigger, issue, at, by, text }));
  }

  function otherAssignee(name: string): Ignored {
    const rule = us.assignee === null ? "github.assignee is not set" : `the bot is ${us.assignee}`;
    return ignored("not_for_the_bot", `The assignee is ${name}, and ${rule}.`);
  }

  function otherLabel(name: string): Ignored {
    return ignored("not_for_the_bot", `The label is "${name}", and the bot's is "${label}".`);
  }

  switch (payload.action) {
    case "assigned":
      if (!sameName(payload.name, us.assignee)) return otherAssignee(payload.name);
      return request("assignment", payload.text);
    case "labeled":
      return sameName(payload.name, label) ? request("label", payload.text) : otherLabel(payload.name);
    case "opened":
      return ifByPerson((by) => ({ kind: "opening", issue, at, by, botNames, text: payload.text }));
    case "edited":
      return ifByPerson((by) => ({ kind: "edit", issue, at, by, text: editedPart(payload) }));
    case "commented":
    case "commented-on-pull":
      return ifByPerson((by) => {
        const remark = { ...payload.comment, author: by.name };
        const location = payload.action === "commented" ? { text: payload.text } : { onPullRequest: true };
        return { kind: "comment", issue, at, by, remark, botNames, addressed: false, ...location };
      });
    case "unassigned":
      return sameName(payload.name, us.assignee) ? withdrawal("unassigned") : otherAssignee(payload.name);
    case "unlabeled":
      return sameName(payload.name, label) ? withdrawal("unlabelled") : otherLabel(payload.name);
    case "closed":
      return withdrawal("closed");
    case "echoed":
      return ignored("own_write", "The text ends with Countersign's marker.");
  }
}
