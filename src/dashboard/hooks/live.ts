import { useEffect, useState } from "preact/hooks";
import { useApi } from "../api.js";

const RECONNECT_MS = 3000;

/** The counts go up whenever there is something new to fetch. */
export interface Live {
  connected: boolean;
  changes: number;
  transcripts: number;
}

/** News of one dispatch, or of all. A hidden tab gives up its stream, since a browser allows a host only six. */
export function useLive(dispatchId: string | undefined): Live {
  const { call } = useApi();
  const [live, setLive] = useState<Live>({ connected: true, changes: 0, transcripts: 0 });

  useEffect(() => {
    const count = (changes: number, transcripts: number): void =>
      setLive((old) => ({
        connected: true,
        changes: old.changes + changes,
        transcripts: old.transcripts + transcripts,
      }));
    const lose = (): void => setLive((old) => ({ ...old, connected: false }));
    let source: EventSource | undefined;
    let retry: number | undefined;

    function close(): void {
      source?.close();
      clearTimeout(retry);
    }

    function open(): void {
      close();
      if (document.hidden) return;
      source = new EventSource(
        `api/v1/events${dispatchId ? `?dispatch=${encodeURIComponent(dispatchId)}` : ""}`,
      );
      source.addEventListener("open", () => count(1, 1));
      source.addEventListener("change", () => count(1, 0));
      source.addEventListener("transcript", () => count(0, 1));
      // A browser gives up after any answer but 200, and does not say which. Asking tells if the session is over.
      source.addEventListener("error", () => {
        close();
        lose();
        call("session").catch(lose);
        retry = window.setTimeout(open, RECONNECT_MS);
      });
    }

    open();
    document.addEventListener("visibilitychange", open);
    return () => {
      document.removeEventListener("visibilitychange", open);
      close();
    };
  }, [dispatchId, call]);
  return live;
}

/** A count that goes up by itself, for what changes without news. */
export function useTicks(everyMs: number): number {
  const [ticks, setTicks] = useState(0);
  useEffect(() => {
    const timer = setInterval(() => setTicks((count) => count + Number(!document.hidden)), everyMs);
    return () => clearInterval(timer);
  }, [everyMs]);
  return ticks;
}
