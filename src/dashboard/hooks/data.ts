import { useEffect, useRef, useState } from "preact/hooks";
import { problemOf, request, statusOf } from "../api.js";

const RETRY_MS = 3000;

/**
 * Runs `load` for each new `key`, and again when `version` changes: one at a time, and at least `gapMs` apart.
 * Returns the last load's error message, if it failed.
 */
export function useLoader(
  load: (signal: AbortSignal) => Promise<void>,
  key: string,
  version: unknown,
  gapMs: number,
): string | null {
  const [problem, setProblem] = useState<string | null>(null);
  const wake = useRef<(() => Promise<void>) | null>(null);

  useEffect(() => {
    const controller = new AbortController();
    const { signal } = controller;
    let [busy, stale] = [false, false];
    wake.current = async () => {
      stale = true;
      if (busy) return;
      busy = true;
      while (stale && !signal.aborted) {
        stale = false;
        let pauseMs = gapMs;
        try {
          await load(signal);
          setProblem(null);
        } catch (error) {
          if (!signal.aborted) setProblem(problemOf(error));
          if ((statusOf(error) ?? 500) >= 500) [stale, pauseMs] = [true, RETRY_MS];
        }
        await new Promise((resolve) => setTimeout(resolve, pauseMs));
      }
      busy = false;
    };
    return () => controller.abort();
  }, [key]);
  useEffect(() => void wake.current?.(), [key, version]);
  return problem;
}

export interface Loaded<Reply> {
  /** The last reply stays until the next has come, even one for another path. */
  data: Reply | null;
  problem: string | null;
}

export function useData<Reply>(path: string, version: unknown, gapMs = 300): Loaded<Reply> {
  const [data, setData] = useState<Reply | null>(null);
  const load = async (signal: AbortSignal): Promise<void> => setData(await request<Reply>(path, { signal }));
  return { data, problem: useLoader(load, path, version, gapMs) };
}
