import { findLines, type Guard } from "./guard.js";

const INVISIBLE = /\p{Default_Ignorable_Code_Point}|[\u2028\u2029]|(?![\t\n\r\f])\p{Cc}/u;
/** Emoji, flags, and the scripts that need joiners or marks of direction to be spelt. */
const ORDINARY =
  /\u{1F3F4}[\u{E0061}-\u{E007A}]{4,6}\u{E007F}|[#*\d]\uFE0F\u20E3|(?<=[^\p{ASCII}\p{Default_Ignorable_Code_Point}])(?:[\uFE0E\uFE0F]\u200D?|[\u200C-\u200F])/gu;

export const invisibleCharacters: Guard = {
  kind: "invisible_characters",
  fact: "Invisible or direction-changing characters can make text read differently from how it runs",
  find: ({ parts }) =>
    parts.flatMap((part) => {
      const inText = findLines(part, (text, line) =>
        hasInvisible(line === 1 ? text.replace(/^\uFEFF/, "") : text),
      );
      const { file } = part;
      return file.status === "added" && hasInvisible(file.path)
        ? [{ file, note: "its name" }, ...inText]
        : inText;
    }),
};

function hasInvisible(text: string): boolean {
  return INVISIBLE.test(text) && INVISIBLE.test(text.replace(ORDINARY, ""));
}
