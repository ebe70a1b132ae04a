import { InputError, unlessMissing } from "./errors.js";

/**
 * Creates something under a client id, and says whether it is new. Linear refuses a repeated id as it does
 * any bad input, in words that it does not promise to keep, so a look-up tells the two apart.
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
