import { InputError, unlessMissing } from "./errors.js";

/**
 * Creates something under a client-chosen id, and returns whether it is new. Linear rejects a repeated id like
 * any bad input, with no stable message, so a lookup tells the two apart.
 */
export async function createOnce(
  create: () => Promise<unknown>,
  find: () => Promise<object>,
): Promise<boolean> {
  try {
    await create();
    return true;
  } catch (error) {
    if (error instanceof InputError && (await unlessMissing(find()))) return false;
    throw error;
  }
}
