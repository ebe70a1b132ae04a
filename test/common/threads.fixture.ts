import { threadId } from "node:worker_threads";

export const thread = (): number => threadId;

export function spin(): never {
  for (;;);
}

export function hoard(): never {
  const kept: object[] = [];
  for (;;) kept.push({ at: kept.length });
}

export const recurse = (depth: number): number => recurse(depth + 1) + 1;

export function fail(message: string): never {
  throw new Error(message);
}
