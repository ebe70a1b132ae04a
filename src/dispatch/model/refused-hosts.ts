import { z } from "zod";

const MOST_KEPT = 20;

/** Something that a run tried to connect to, and the gateway refused. */
export const refusedHostSchema = z.object({
  host: z.string(),
  /** The entry of `network.allow` that it lacks. Null for the service itself and its Redis, which none allows. */
  entry: z.string().nullable(),
});
export type RefusedHost = z.infer<typeof refusedHostSchema>;

/** Each host once. The first ones stay, since a run that meets one refusal often tries many other ways. */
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
