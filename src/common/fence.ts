/** Quotes text in a prompt, between fences that nothing in it can close. */
export function fence(text: string): string {
  const marks = "`".repeat(Math.max(3, longestBacktickRun(text) + 1));
  return `${marks}\n${text.trimEnd()}\n${marks}`;
}

export function longestBacktickRun(text: string): number {
  return (text.match(/`+/g) ?? []).reduce((longest, run) => Math.max(longest, run.length), 0);
}
