import { CommandFailed } from "./errors.js";

/** Ctrl-C aborts the signal, so that processes are killed and folders removed before the command ends. */
export async function withInterruption<T>(action: (signal: AbortSignal) => Promise<T>): Promise<T> {
  const controller = new AbortController();
  const interrupt = (): void => controller.abort(new CommandFailed("Interrupted."));
  process.on("SIGINT", interrupt).on("SIGTERM", interrupt);
  try {
    return await action(controller.signal);
  } finally {
    process.off("SIGINT", interrupt).off("SIGTERM", interrupt);
  }
}
