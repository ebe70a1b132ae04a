const SHAPED = String.raw`[\p{L}\p{M}](?<![\p{ASCII}\p{sc=Latin}\p{DI}])`;
const RIGHT_TO_LEFT = String.raw`[\p{sc=Arabic}\p{sc=Hebrew}\p{sc=Syriac}\p{sc=Thaana}]`;
const tags = (letters: string): string =>
  letters.replace(/./g, (letter) => String.fromCodePoint(0xe0000 + letter.charCodeAt(0)));

/** Each of these is kept only beside a character that it changes, so that no run of them can encode a message. */
const NEEDED = [
  String.raw`(?<=${SHAPED})[\u200c\u200d]`,
  String.raw`(?<=[\p{Extended_Pictographic}\p{Emoji_Modifier}]\ufe0f?)\u200d(?=\p{Extended_Pictographic})`,
  String.raw`(?<=\p{Extended_Pictographic})[\ufe0e\ufe0f]|(?<=[\d#*])\ufe0f(?=\u20e3)`,
  String.raw`(?<=\p{sc=Han}|\p{sc=Mongolian}(?<!\p{DI}))\p{Variation_Selector}`,
  String.raw`(?<=${RIGHT_TO_LEFT})[\u200e\u200f]`,
  // The flags of England, Scotland and Wales.
  String.raw`(?<=\u{1f3f4})(?:${["gbeng", "gbsct", "gbwls"].map(tags).join("|")})\u{e007f}`,
];
const INVISIBLE = new RegExp(
  String.raw`(?![\t\n\r])(?=[\p{DI}\p{Cc}\ufff9-\ufffb])(?:(${NEEDED.join("|")})|[^])`,
  "gu",
);

export function withoutInvisibles(text: string): string {
  return text.replace(INVISIBLE, "$1");
}
