import { useRef, useState } from "preact/hooks";
import type { Instruction } from "../../dispatch/model/instruction.js";
import type { DispatchDetail } from "../../operator/views.js";
import { problemOf, request, statusOf } from "../api.js";
import type { Draft } from "../hooks/draft.js";
import { warningFor } from "./instructions.js";

export interface CommandSender {
  /** `draft` is where the text was typed. It is emptied once the command has been accepted. */
  send(this: void, verb: Instruction["verb"], text?: string, draft?: Draft): void;
  busy: boolean;
  problem: string | null;
}

interface SenderProps {
  path: string;
  dispatch: DispatchDetail;
  /** The commits that an `approve` and a `publish` would be about, going by what is shown. */
  commits: Partial<Record<Instruction["verb"], string | null>>;
  onSent(this: void): void;
}

export function useCommandSender({ path, dispatch, commits, onSent }: SenderProps): CommandSender {
  const sending = useRef(false);
  const [busy, setBusy] = useState(false);
  const [problem, setProblem] = useState<string | null>(null);

  async function send(verb: Instruction["verb"], text = "", draft?: Draft): Promise<void> {
    if (sending.current) return;
    const warning = warningFor({ verb, text }, dispatch);
    if (warning !== undefined && !confirm(warning)) return;
    sending.current = true;
    setBusy(true);
    // A second press before the page has refreshed sends the same idempotency key.
    const key = draft?.text ? draft.key : dispatch.updatedAt;
    const waitingSince = verb === "stop" ? undefined : dispatch.waitingSince;
    const body = { command: verb, text, commit: commits[verb], waitingSince };
    try {
      await request(`${path}/commands`, { method: "POST", body, key });
      draft?.clear();
      setProblem(null);
    } catch (error) {
      const unsure = (statusOf(error) ?? 500) >= 500;
      setProblem(`${problemOf(error)}${unsure ? " It is safe to send this again." : ""}`);
      scrollTo(0, 0);
    }
    sending.current = false;
    setBusy(false);
    onSent();
  }

  return { send: (...command) => void send(...command), busy, problem };
}
