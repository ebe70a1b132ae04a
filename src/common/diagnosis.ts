import { messageOf, PermanentError, SetupError } from "./errors.js";

/** What `countersign doctor` found out about one thing. */
export interface Diagnosis {
  subject: string;
  status: "ok" | "warn" | "fail" | "skip";
  detail: string;
  /** Every warning and failure has one. */
  fix: string | null;
}

export function ok(subject: string, detail: string): Diagnosis {
  return { subject, status: "ok", detail, fix: null };
}

export function skipped(subject: string, detail: string): Diagnosis {
  return { subject, status: "skip", detail, fix: null };
}

export function warning(subject: string, detail: string, fix: string): Diagnosis {
  return { subject, status: "warn", detail, fix };
}

export function failure(subject: string, detail: string, fix: string): Diagnosis {
  return { subject, status: "fail", detail, fix };
}

/** Splits a message into its cause (the first sentence) and its fix (the rest). `fix` is the fallback. */
export function failureFrom(subject: string, message: string, fix: string): Diagnosis {
  const [, cause = message, remedy = fix] = /^(.+?\.)\s+([A-Z].*)$/s.exec(message) ?? [];
  return failure(subject, cause, remedy);
}

/** Turns whatever `examine` throws into a failure, so that the next check still runs. */
export async function diagnoseSafely(
  subject: string,
  fix: string,
  examine: () => Promise<Diagnosis | Diagnosis[]>,
): Promise<Diagnosis[]> {
  try {
    return [await examine()].flat();
  } catch (error) {
    const isOurs = error instanceof SetupError || error instanceof PermanentError;
    return [(isOurs ? failureFrom : failure)(subject, messageOf(error), fix)];
  }
}

export function hasFailed({ status }: Diagnosis): boolean {
  return status === "fail";
}
