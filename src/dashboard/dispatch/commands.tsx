import type { ComponentChildren, JSX, TargetedMouseEvent } from "preact";
import type { Verb } from "../../dispatch/model/events.js";
import type { ConversationReply } from "../../http/dashboard/replies.js";
import type { DispatchDetail } from "../../operator/views.js";
import type { Draft } from "../hooks/draft.js";
import { instructionOf } from "./instructions.js";
import type { CommandSender } from "./sender.js";

export interface Controls {
  dispatch: DispatchDetail;
  conversation: ConversationReply;
  sender: CommandSender;
  /** What is in the reply box. */
  draft: Draft;
}

interface ActionProps {
  sender: CommandSender;
  applies?: boolean;
  primary?: boolean;
  onChoose(this: void): void;
  children: ComponentChildren;
}

/** A button that gives a command. It is disabled rather than hidden, so that no other moves under the pointer. */
export function Action({ sender, applies = true, primary, onChoose, children }: ActionProps): JSX.Element {
  const enabled = applies && !sender.busy;
  function choose({ currentTarget, detail: clicks }: TargetedMouseEvent<HTMLElement>): void {
    if (!enabled || clicks > 1) return;
    currentTarget.closest(".menu")?.removeAttribute("open");
    onChoose();
  }
  return (
    <button class={primary && applies ? "primary" : undefined} aria-disabled={!enabled} onClick={choose}>
      {children}
    </button>
  );
}

export function CommandBar(props: Controls & { draftShown: boolean }): JSX.Element {
  const { dispatch, conversation, sender, draft, draftShown } = props;
  const { state, reason, acknowledged } = dispatch;
  const takes = (verb: Verb): boolean => conversation.commands.includes(verb);
  const action = (label: string, verb: Verb, { applies = takes(verb), text = "" } = {}): JSX.Element => (
    <Action
      key={label}
      sender={sender}
      applies={applies}
      primary={verb === "approve" || verb === "resume"}
      onChoose={() => sender.send(verb, text)}
    >
      {label}
    </Action>
  );

  function retry(): void {
    const { verb, text } = instructionOf(draft.text, dispatch);
    if (verb !== "reply" && verb !== "retry") return sender.send("retry");
    if (text === "" || draftShown || confirm("Send what you typed in the reply box with this retry?"))
      sender.send("retry", text, draft);
  }

  return (
    <div class="buttons" role="group" aria-label="Commands">
      {action("Approve", "approve")}
      <Action
        sender={sender}
        applies={takes("retry") && reason !== "paused"}
        primary={state === "stuck"}
        onChoose={retry}
      >
        Retry
      </Action>
      {action("Acknowledge", "ack", { applies: takes("ack") && !acknowledged && reason !== "paused" })}
      {action("Merge", "merge")}
      {action("Pause", "pause")}
      {action("Resume", "resume")}
      {action("Stop", "stop")}
      <details
        class="menu"
        onKeyDown={({ key, currentTarget }) => key === "Escape" && currentTarget.removeAttribute("open")}
      >
        <summary>More</summary>
        <div>
          {action("Make a plan", "plan")}
          {action("Split into sub-issues", "split")}
          {action("Abandon the plan", "abandon")}
          {conversation.workflows.map((text) =>
            action(`Run workflow ${text}`, "workflow", { applies: true, text }),
          )}
        </div>
      </details>
    </div>
  );
}
