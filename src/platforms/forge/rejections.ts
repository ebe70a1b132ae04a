import { PermanentError } from "../../common/errors.js";

/** The host rejected the request with a status that a retry will not change. */
export class RejectedError extends PermanentError {
  constructor(
    message: string,
    readonly status: number,
  ) {
    super(message);
  }
}

/** Resolves to null if the host rejects the request with one of these statuses. */
export async function nullOnStatus<T>(statuses: number[], request: Promise<T>): Promise<T | null> {
  try {
    return await request;
  } catch (error) {
    if (error instanceof RejectedError && statuses.includes(error.status)) return null;
    throw error;
  }
}
