import { z } from "zod";
import { isLoopback, parseDestination } from "../destinations.js";
import { ifPresent, listOf, text } from "./values.js";

/** Loopback ports are forwarded by listening inside the sandbox, which may not bind privileged ports. */
export const LOWEST_LOOPBACK_PORT = 1024;

const entrySchema = text.superRefine((entry, context) => {
  const problem = problemWith(entry);
  if (problem) context.addIssue({ code: "custom", message: problem });
});

function problemWith(entry: string): string | null {
  const destination = parseDestination(entry);
  if (entry.includes("://")) return "Write the host alone, with its port if it has one, and not a URL.";
  if (/^:?\d+$/.test(entry)) return "A port needs its host, as in 127.0.0.1:5432.";
  if (entry === "*") return "To allow every host, write `network: open`.";
  if (!destination)
    return 'Write a host such as files.example.com, "*.example.com", 10.0.0.0/8 or 127.0.0.1:11434.';
  const { host, prefix, port } = destination;
  if (!isLoopback(host)) return null;
  if (port === undefined || prefix !== undefined)
    return "Name one port of the loopback, such as 127.0.0.1:11434.";
  return port < LOWEST_LOOPBACK_PORT
    ? `A loopback port below ${LOWEST_LOOPBACK_PORT} cannot be passed into a run. Have that server listen on a higher one too.`
    : null;
}

export const networkSchema = z
  .union(
    [
      z.literal("open"),
      z.strictObject({
        allow: listOf(entrySchema)
          .default(() => [])
          .describe(
            "Hosts that runs may reach: `HOST`, `HOST:PORT`, `*.DOMAIN`, an address range or a loopback port.",
          ),
      }),
    ],
    ifPresent("Write open, or { allow: [HOST, …] }."),
  )
  .default(() => ({ allow: [] }));
