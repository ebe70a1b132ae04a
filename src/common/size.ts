/** As the config writes it, such as 8GB. */
export function formatSize(bytes: number): string {
  const [amount, unit] = bytes >= 1e9 ? [bytes / 1e9, "GB"] : [bytes / 1e6, "MB"];
  return `${Number(amount.toFixed(1))}${unit}`;
}
