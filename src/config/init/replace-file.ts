import { rename, rm, writeFile } from "node:fs/promises";
import { messageOf, SetupError } from "../../common/errors.js";

export const DRAFT_SUFFIX = ".countersign-new";

/** Replaces a file atomically. `vet` sees the draft first, and may throw. */
export async function replaceFile(
  file: string,
  text: string,
  mode: number,
  vet?: (draft: string) => Promise<unknown>,
): Promise<void> {
  const draft = file + DRAFT_SUFFIX;
  let written = false;
  try {
    await rm(draft, { force: true });
    await writeFile(draft, text, { mode, flag: "wx", flush: true });
    written = true;
    await vet?.(draft);
    await rename(draft, file);
  } catch (error) {
    if (written) await rm(draft, { force: true });
    if (error instanceof SetupError) throw error;
    throw new SetupError(`Cannot write ${file}: ${messageOf(error)}. Choose another folder with --config.`);
  }
}
