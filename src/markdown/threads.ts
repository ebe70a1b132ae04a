import { OverLimitError, Threads } from "../common/threads.js";
import type * as tasks from "./tasks.js";

type MarkdownTasks = typeof tasks;

const HEAP_MB = 256;
/** Each parse has a much shorter limit of its own. This one also covers starting a thread on a busy machine. */
const LIMIT_MS = 60_000;

/** A separate pool from the one that scans changes, so that no comment waits for a scan. */
const threads = new Threads<MarkdownTasks>(new URL("./tasks.js", import.meta.url), HEAP_MB);

/** Null where the text is beyond the limits. */
export async function parseOnThread<Name extends keyof MarkdownTasks>(
  name: Name,
  input: Parameters<MarkdownTasks[Name]>[0],
): Promise<Awaited<ReturnType<MarkdownTasks[Name]>> | null> {
  try {
    return await threads.run(name, input, { limitMs: LIMIT_MS });
  } catch (error) {
    if (error instanceof OverLimitError) return null;
    throw error;
  }
}
