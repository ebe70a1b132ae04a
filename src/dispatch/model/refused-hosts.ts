import { z } from "zod";

const MOST_KEPT = 20;

/** Something that a run tried to connect to, and the gateway refused. */
export const refusedHostSchema = z.object({
  host: z.string(),
  /** The `network.allow` entry that would allow the host. Null for the service and its Redis, which no entry allows. */
  entry: z.string().nullable(),
});
export type RefusedHost = z.infer<typeof refusedHostSchema>;

/** Lists each host once, and keeps the earliest, since a refused run often goes on to try many others. */
export function withRefused(known: RefusedHost[], more: RefusedHost[]): RefusedHost[] {
  return [...new Map([...known, ...more].map((one) => [one.host, one])).values()].slice(0, MOST_KEPT);
}

/** The line of the config that would allow them, or null if none would. */
export function allowLine(refused: RefusedHost[]): string | null {
  const entries = [...new Set(refused.flatMap(({ entry }) => entry ?? []))];
  return entries.length === 0
    ? null
    : `network: { allow: [${entries.map((entry) => `"${entry}"`).join(", ")}] }`;
}
