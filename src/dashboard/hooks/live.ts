import { useEffect, useState } from "preact/hooks";
import { request } from "../api.js";

const RECONNECT_MS = 3000;

/** The counts go up whenever there is something new to fetch. */
export interface Live {
  connected: boolean;
  changes: number;
  transcripts: number;
}

/** Updates for one dispatch, or for all. A hidden tab closes its stream, since a browser allows only six per host. */
export function useLive(dispatchId: string | undefined): Live {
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
      // EventSource stops after any status but 200 and hides which. The request detects an expired session.
      source.addEventListener("error", () => {
        close();
        lose();
        request("session").catch(lose);
        retry = window.setTimeout(open, RECONNECT_MS);
      });
    }

    open();
    document.addEventListener("visibilitychange", open);
    return () => {
      document.removeEventListener("visibilitychange", open);
      close();
    };
  }, [dispatchId]);
  return live;
}

/** A counter that rises on a timer, to refresh what changes without an event. */
export function useTicks(everyMs: number): number {
  const [ticks, setTicks] = useState(0);
  useEffect(() => {
    const timer = setInterval(() => setTicks((count) => count + Number(!document.hidden)), everyMs);
    return () => clearInterval(timer);
  }, [everyMs]);
  return ticks;
}
