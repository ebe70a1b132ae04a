/** Rounds to what a person cares about: `450ms`, `12s`, `3m 5s`, `2h 10m`. */
export function formatDuration(ms: number): string {
  if (ms < 1000) return `${Math.round(ms)}ms`;
  const seconds = Math.round(ms / 1000);
  if (seconds < 60) return `${seconds}s`;
  if (seconds < 3600) return twoUnits(seconds, "m", "s");
  return twoUnits(Math.round(seconds / 60), "h", "m");
}

function twoUnits(count: number, large: string, small: string): string {
  const whole = `${Math.floor(count / 60)}${large}`;
  return count % 60 === 0 ? whole : `${whole} ${count % 60}${small}`;
}

/** As the config writes it, such as 8GB. */
export function formatSize(bytes: number): string {
  const [amount, unit] = bytes >= 1e9 ? [bytes / 1e9, "GB"] : [bytes / 1e6, "MB"];
  return `${Number(amount.toFixed(1))}${unit}`;
}
