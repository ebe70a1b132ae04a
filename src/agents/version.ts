/** Compares dotted numbers. A suffix such as `-beta.1` is ignored. */
export function isOlder(version: string, least: string): boolean {
  const parts = version.split(".").map((part) => Number.parseInt(part));
  const differences = least.split(".").map((part, index) => (parts[index] ?? 0) - Number(part));
  return (differences.find((difference) => difference !== 0) ?? 0) < 0;
}
