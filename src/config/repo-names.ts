/** A repo's name as `repos` spells it. Code hosts ignore letter case, so people do too. */
export function repoNamed(repos: object, written: string): string | undefined {
  return Object.keys(repos).find((name) => name.toLowerCase() === written.toLowerCase());
}
