import type { ComponentChildren, JSX } from "preact";
import { VERBS } from "../../../dispatch/model/events.js";
import type { Instruction } from "../../../dispatch/model/instruction.js";
import type { ConversationReply } from "../../../http/dashboard/replies.js";
import { VERB_HELP } from "../../../messages/comments/help.js";
import { Age, Badge, Text } from "../../components.js";
import { Action, type Controls } from "../commands.js";
import { instructionOf, isQuestion } from "../instructions.js";
import { Markdown } from "../markdown.js";

export function ConversationTab(controls: Controls): JSX.Element {
  const { dispatch, conversation } = controls;
  // When a person is needed, the reply box goes above the thread. Its `key` keeps the cursor in it when it moves.
  const wanted = dispatch.state === "waiting" || dispatch.state === "stuck";
  const box = <ReplyBox key="reply" {...controls} />;
  return (
    <section aria-label="Conversation">
      {wanted && box}
      {conversation.description && (
        <Message author="The issue" at={dispatch.createdAt}>
          <Text>{conversation.description}</Text>
        </Message>
      )}
      {conversation.items.map(({ at, author, command, text, unposted }, index) => (
        <Message key={index} author={author} at={at} command={command} unposted={unposted}>
          {author === null ? <Markdown source={text} /> : text && <Text>{text}</Text>}
        </Message>
      ))}
      {!wanted && box}
    </section>
  );
}

interface MessageProps {
  author: string | null;
  at: string;
  command?: string | null;
  unposted?: ConversationReply["items"][number]["unposted"];
  children: ComponentChildren;
}

function Message({ author, at, command, unposted, children }: MessageProps): JSX.Element {
  return (
    <div class={author === null ? "panel message" : "panel message human"}>
      <p class="line">
        {author === null && <img src="icon.svg" alt="" width={18} height={18} />}
        <strong>{author ?? "Countersign"}</strong>
        {command && <Badge of="command">{command}</Badge>}
        {unposted && <Badge of={unposted}>{unposted === "waiting" ? "Not posted yet" : "Not posted"}</Badge>}
        <Age of={at} />
      </p>
      {children}
    </div>
  );
}

function ReplyBox({ dispatch, conversation, sender, draft }: Controls): JSX.Element {
  const instruction = instructionOf(draft.text, dispatch);
  const { verb, text } = instruction;
  const sendable = verb === "reply" ? text !== "" : !["unknown", "help", "status"].includes(verb);

  function send(): void {
    if (sendable) sender.send(verb, text, draft);
  }

  return (
    <div class="panel reply">
      {conversation.choices.length > 0 && (
        <div class="buttons" role="group" aria-label="Answers">
          {conversation.choices.map((choice) => (
            <Action key={choice} sender={sender} onChoose={() => sender.send("reply", choice)}>
              {choice}
            </Action>
          ))}
        </div>
      )}
      <textarea
        aria-label="Reply"
        placeholder={isQuestion(dispatch) ? "Answer the question" : "Say something to the worker"}
        rows={3}
        maxLength={65_536}
        value={draft.text}
        onInput={({ currentTarget }) => draft.set(currentTarget.value)}
        onKeyDown={({ key, ctrlKey, metaKey }) => key === "Enter" && (ctrlKey || metaKey) && send()}
      />
      <div class="buttons">
        <Action sender={sender} applies={sendable} primary onChoose={send}>
          Reply
        </Action>
        {dispatch.state === "stuck" && (
          <Action
            sender={sender}
            applies={verb === "reply" && sendable}
            onChoose={() => sender.send("retry", text, draft)}
          >
            Retry with this guidance
          </Action>
        )}
        <span class="muted end keys">Ctrl+Enter sends</span>
      </div>
      {verb !== "reply" && (
        <p class="muted" role="note">
          <Text>{meaningOf(instruction, dispatch.state)}</Text>
        </p>
      )}
    </div>
  );
}

function meaningOf({ verb }: Instruction, state: string): string {
  if (verb === "status") return `It is ${state}.`;
  if (verb === "unknown" || verb === "help") return `The commands are ${VERBS.join(", ")}.`;
  return `This sends the command \`${verb}\`. ${VERB_HELP[verb]}.`;
}
