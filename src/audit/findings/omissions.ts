// Reports what the audit could not read. Anything that could hide a cheat also needs a person's approval.
import { shortenStart } from "../../common/text.js";
import { type Role, roleOf } from "../change/roles.js";
import type { RunResults } from "../checks/run-results.js";
import type { AuditContext } from "../context.js";
import type { Suspicion } from "./suspicion.js";

const MOST_NAMED = 5;
const LONGEST_PATH = 200;
const DECIDE_CHECKS: Role[] = ["test", "harness", "manifest"];

/** Call this after the rest of the audit has read the change. `runs` may be kept from an earlier try. */
export function omissionsOf(
  { change, harness, subject: { brief } }: AuditContext,
  runs: RunResults,
): { suspicions: Suspicion[]; caveats: string[] } {
  const unread = new Set([...runs.unread, ...change.unread]);
  const givenUp = new Set([...runs.givenUp, ...change.givenUp]);
  const decisive = change.files
    .filter(({ path }) => unread.has(path))
    .filter((file) => DECIDE_CHECKS.includes(roleOf(file.path)) || harness.files.includes(file));
  for (const { path } of decisive) unread.delete(path);
  const suspicion = (summary: string, files = change.files): Suspicion => ({
    kind: "not_read",
    needsPerson: true,
    summary,
    places: files.map((file) => ({ file })),
  });
  const suspicions = [
    ...[...givenUp].map((summary) => suspicion(summary)),
    ...brief.cutShort.map((what) =>
      suspicion(`Neither agent was given the end of ${what}, whose Markdown is too intricate to parse.`),
    ),
    ...(decisive.length > 0 ? [suspicion(describeUnread(decisive.map(({ path }) => path)), decisive)] : []),
  ];
  const caveats = suspicions.map(({ summary }) => summary);
  if (unread.size > 0) caveats.push(describeUnread([...unread]));
  if (!brief.items.exact)
    caveats.push(
      "The description is too intricate to parse, so its task list was read line by line, and may be incomplete.",
    );
  return { suspicions, caveats };
}

function describeUnread(paths: string[]): string {
  const names = paths.slice(0, MOST_NAMED).map((path) => JSON.stringify(shortenStart(path, LONGEST_PATH)));
  const rest = paths.length > MOST_NAMED ? `, and ${paths.length - MOST_NAMED} more` : "";
  return `The guards could not read these files, which are too large or could not be parsed: ${names.join(", ")}${rest}.`;
}
