import type { ComponentChildren, JSX } from "preact";
import { useState } from "preact/hooks";
import type { Verb } from "../../dispatch/events.js";
import { Age, Badge, Text } from "../parts.js";
import type { Controls } from "./commands.js";
import { Markdown } from "./markdown.js";

export function ConversationTab(controls: Controls): JSX.Element {
  const { dispatch, conversation } = controls;
  // Where a person is wanted, the box comes before a long thread. Its key keeps the draft when it moves.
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
      {conversation.items.map(({ at, author, command, text }, index) => (
        <Message key={index} author={author} at={at} command={command}>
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
  children: ComponentChildren;
}

function Message({ author, at, command, children }: MessageProps): JSX.Element {
  return (
    <div class={author === null ? "panel message" : "panel message human"}>
      <p class="line">
        {author === null && <img src="icon.svg" alt="" width={18} height={18} />}
        <strong>{author ?? "Countersign"}</strong>
        {command && <Badge of="command">{command}</Badge>}
        <Age of={at} />
      </p>
      {children}
    </div>
  );
}

function ReplyBox({ dispatch, conversation, commander }: Controls): JSX.Element {
  const [draft, setDraft] = useState("");
  const blank = draft.trim() === "";

  async function send(verb: Verb): Promise<void> {
    if (!blank && (await commander.send(verb, draft))) setDraft((now) => (now === draft ? "" : now));
  }

  return (
    <div class="panel reply">
      {conversation.choices.length > 0 && (
        <div class="buttons" role="group" aria-label="Answers">
          {conversation.choices.map((choice) => (
            <button key={choice} onClick={() => void commander.send("reply", choice)}>
              {choice}
            </button>
          ))}
        </div>
      )}
      <textarea
        aria-label="Reply"
        placeholder={dispatch.reason === "question" ? "Answer the question" : "Say something to the worker"}
        rows={3}
        maxLength={65_536}
        value={draft}
        onInput={({ currentTarget }) => setDraft(currentTarget.value)}
        onKeyDown={({ key, ctrlKey, metaKey }) =>
          key === "Enter" && (ctrlKey || metaKey) && void send("reply")
        }
      />
      <div class="buttons">
        <button class="primary" aria-disabled={blank || commander.busy} onClick={() => void send("reply")}>
          Reply
        </button>
        {dispatch.state === "stuck" && (
          <button aria-disabled={blank || commander.busy} onClick={() => void send("retry")}>
            Retry with this guidance
          </button>
        )}
        <span class="muted end keys">Ctrl+Enter sends</span>
      </div>
    </div>
  );
}
