import { formatDuration } from "../../../common/units.js";

/** Runs one request, which ends when the caller gives up or the time is out. */
export async function withDeadline<T>(
  timeoutMs: number,
  signal: AbortSignal,
  request: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  const deadline = new AbortController();
  const timer = setTimeout(
    () => deadline.abort(new Error(`no answer in ${formatDuration(timeoutMs)}`)),
    timeoutMs,
  );
  try {
    return await request(AbortSignal.any([signal, deadline.signal]));
  } finally {
    clearTimeout(timer);
  }
}
