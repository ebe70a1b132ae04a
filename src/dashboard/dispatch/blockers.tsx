import type { JSX } from "preact";
import { Note, Text } from "../components.js";
import { inWords } from "../format.js";
import { Action, type Controls } from "./commands.js";

/** What blocks the dispatch, with the commands that apply only to that problem. */
export function Blockers({ dispatch, conversation, sender }: Controls): JSX.Element {
  const { state, reason, detail, acknowledged, failedWrites } = dispatch;
  const { advice, commands } = conversation;
  const advises = state === "stuck" || reason === "agent_credentials" || reason === "base_broken";
  return (
    <>
      {reason && (
        <div class="callout" data-tone={state}>
          <strong>
            {inWords(reason)} {acknowledged && <span class="muted">· acknowledged</span>}
          </strong>
          {detail && <Text>{detail}</Text>}
          {advises && <Note>{advice}</Note>}
          {reason === "permission_needed" && (
            <Action sender={sender} onChoose={() => sender.send("approve", "always")}>
              Approve always
            </Action>
          )}
          {commands.includes("publish") && (
            <Action sender={sender} onChoose={() => sender.send("publish")}>
              Publish anyway
            </Action>
          )}
        </div>
      )}
      {failedWrites.length > 0 && (
        <div class="callout" data-tone="failed">
          <strong>Writes that did not reach the issue</strong>
          {failedWrites.map(({ kind, error, retrying }, index) => (
            <Text key={index}>{`${inWords(kind)}${retrying ? ", still being tried" : ""}: ${error}`}</Text>
          ))}
          {failedWrites.some(({ retrying }) => !retrying) && (
            <Action sender={sender} onChoose={() => sender.send("resend")}>
              Resend writes
            </Action>
          )}
        </div>
      )}
    </>
  );
}
