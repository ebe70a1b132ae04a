import { createHash, randomUUID } from "node:crypto";
import { messageOf } from "../common/errors.js";
import type { Dispatch } from "../dispatch/model/dispatch.js";
import {
  type Commanded,
  type EntryPoint,
  type OperatorView,
  type Verb,
  VERBS,
} from "../dispatch/model/events.js";
import { slashCommandIn } from "../dispatch/model/instruction.js";
import { OPERATOR } from "../dispatch/model/issue.js";
import type { Applied } from "../engine/dispatcher.js";
import { withInclusion } from "../engine/intake/outsiders.js";
import type { Services } from "../engine/services.js";
import { updatingLocalIssue } from "./local-issues.js";

const READ_TIMEOUT_MS = 60_000;

export interface OperatorCommand {
  verb: Commanded["verb"];
  text?: string;
  entryPoint?: EntryPoint;
  seen?: OperatorView;
  /** Idempotency key: the same verb and text under the same key are applied once. */
  key?: string;
}

/** Applies a command from the dashboard, the API or the command line. The caller has the token, or access to Redis. */
export async function sendCommand(
  { dispatcher, redis, platforms, redact }: Services,
  dispatch: Dispatch,
  given: OperatorCommand,
): Promise<Applied> {
  // The bot's comments advise `/countersign VERB`. If that were taken for a reply, `approve` would reject the work.
  const typed = given.verb === "reply" && slashCommandIn(given.text ?? "");
  const command = commandEvent(dispatch, { ...given, ...typed });
  const event = await withInclusion(platforms, command, AbortSignal.timeout(READ_TIMEOUT_MS)).catch(
    (error: unknown): Commanded => ({
      ...command,
      inclusion: { problem: `The issue's comments could not be read. ${redact(messageOf(error))}` },
    }),
  );
  const apply = (): Promise<Applied> => dispatcher.apply(dispatch.id, event.id, event);
  const { tracker, id } = dispatch.issue;
  return tracker === "local" ? updatingLocalIssue(redis, id, event.verb, apply) : apply();
}

/** The verbs that the dispatch would accept now, given without text. */
export function acceptedCommands({ dispatcher }: Services, dispatch: Dispatch): Verb[] {
  return VERBS.filter((verb) =>
    verb === "include"
      ? dispatch.outsiderComment !== undefined
      : dispatcher.wouldAccept(dispatch, commandEvent(dispatch, { verb })),
  );
}

export function commandEvent(
  dispatch: Pick<Dispatch, "id" | "issue">,
  { verb, text = "", entryPoint, seen, key = randomUUID() }: OperatorCommand,
): Commanded {
  const digest = createHash("sha256").update(JSON.stringify([dispatch.id, key, verb, text]));
  return {
    type: "commanded",
    via: "operator",
    id: digest.digest("hex").slice(0, 32),
    verb,
    text: text.trim(),
    entryPoint,
    seen,
    issue: dispatch.issue,
    by: OPERATOR,
    at: Date.now(),
    issueText: null,
    session: null,
  };
}
