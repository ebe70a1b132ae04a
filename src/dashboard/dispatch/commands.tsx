import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { Verb } from "../../dispatch/events.js";
import type { DispatchDetail } from "../../engine/views.js";
import type { Conversation } from "../../http/dashboard/replies.js";
import { problemOf, useApi } from "../api.js";

export interface Commander {
  /** Gives whether the command was taken. */
  send(this: void, command: Verb, text?: string): Promise<boolean>;
  busy: boolean;
  sent: number;
  problem: string | null;
}

export interface Controls {
  dispatch: DispatchDetail;
  conversation: Conversation;
  commander: Commander;
}

export function useCommander(path: string): Commander {
  const { call } = useApi();
  const [status, setStatus] = useState<Omit<Commander, "send">>({ busy: false, sent: 0, problem: null });

  async function send(command: Verb, text?: string): Promise<boolean> {
    if (status.busy) return false;
    setStatus({ ...status, busy: true });
    const problem = await call(`${path}/commands`, { method: "POST", body: { command, text } }).then(
      () => null,
      problemOf,
    );
    setStatus({ busy: false, sent: status.sent + 1, problem });
    if (problem !== null) scrollTo(0, 0);
    return problem === null;
  }

  return { ...status, send };
}

interface Offer {
  verb: Verb;
  label: string;
  text?: string;
  primary?: boolean;
  /** Asked first, where a slip would lose work or make it public. */
  question?: string;
}

export function CommandBar({ dispatch, conversation, commander }: Controls): JSX.Element {
  const { state, reason, acknowledged, failedWrites } = dispatch;
  const main: (Offer | false)[] = [
    { verb: "approve", label: "Approve", primary: true },
    reason === "permission_needed" && { verb: "approve", label: "Approve always", text: "always" },
    { verb: "resume", label: "Resume", primary: true },
    reason !== "paused" && {
      verb: "retry",
      label: "Retry",
      primary: state === "stuck",
      question: state === "done" ? "Start a new round on work that is done?" : undefined,
    },
    failedWrites.length > 0 && { verb: "resend", label: "Resend writes" },
    !acknowledged && reason !== "paused" && { verb: "ack", label: "Acknowledge" },
    {
      verb: "publish",
      label: "Publish anyway",
      question: "Push this work although it has not passed its audit?",
    },
    { verb: "pause", label: "Pause" },
    { verb: "stop", label: "Stop", question: "Stop the work on this issue?" },
  ];
  const question = "Start a new round in this way?";
  const more: Offer[] = [
    { verb: "plan", label: "Make a plan", question },
    {
      verb: "split",
      label: "Split into sub-issues",
      question: "File the plan's steps as issues of their own?",
    },
    {
      verb: "abandon",
      label: "Abandon the plan",
      question: "Skip the remaining steps, and cancel the work?",
    },
    ...conversation.workflows.map((text): Offer => ({
      verb: "workflow",
      label: `Run workflow ${text}`,
      text,
      question,
    })),
  ];
  const applies = (offer: Offer | false): offer is Offer =>
    offer && (offer.verb === "workflow" || conversation.commands.includes(offer.verb));

  function button({ verb, label, text, primary, question: check }: Offer): JSX.Element {
    function choose({ currentTarget }: { currentTarget: HTMLElement }): void {
      currentTarget.closest("details")?.removeAttribute("open");
      if (!check || confirm(check)) void commander.send(verb, text);
    }
    return (
      <button
        key={label}
        class={primary ? "primary" : undefined}
        aria-disabled={commander.busy}
        onClick={choose}
      >
        {label}
      </button>
    );
  }

  return (
    <div class="buttons" role="group" aria-label="Commands">
      {main.filter(applies).map(button)}
      <details
        class="menu"
        onKeyDown={({ key, currentTarget }) => key === "Escape" && currentTarget.removeAttribute("open")}
      >
        <summary>More</summary>
        <div>{more.filter(applies).map(button)}</div>
      </details>
    </div>
  );
}
