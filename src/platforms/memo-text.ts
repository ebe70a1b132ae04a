import { type Memo, memoSchema } from "../dispatch/model/memo.js";
import { parseJson } from "./bodies.js";

/** In bytes of JSON. */
export const LONGEST_MEMO = 4500;
export const LONGEST_MEMO_TEXT = (LONGEST_MEMO / 3) * 4;

/** Base64, so that no markup can interpret the text. */
export function encodeMemo(memo: Memo): string {
  return Buffer.from(JSON.stringify(memo)).toString("base64");
}

/** Null if the text is not a valid memo. */
export function decodeMemo(text: string): Memo | null {
  return memoSchema.safeParse(parseJson(Buffer.from(text, "base64").toString())).data ?? null;
}
