import { z } from "zod";
import type { StandInComment } from "../test/stand-ins/tracker-stand-in.js";

const logLineSchema = z.looseObject({
  level: z.number(),
  msg: z.string(),
  issue: z.string().nullish(),
  state: z.string().optional(),
  attempt: z.number().optional(),
});
const PINO_WARN = 40;

export interface Narrator {
  say(text: string): void;
  /** Takes the service's log, and shows its state changes and warnings. */
  log: { write(line: string): void };
  comment(this: void, issue: string, comment: StandInComment, change: "created" | "edited"): void;
  quote(heading: string, text: string): void;
}

/** Says nothing once interrupted: Ctrl-C stops Gitea too, and the service would warn that it is gone. */
export function createNarrator(interrupted: AbortSignal): Narrator {
  const states = new Map<string, string>();

  function say(text: string): void {
    if (!interrupted.aborted) console.log(text);
  }

  function quote(heading: string, text: string): void {
    const lines = forTerminal(text).split("\n");
    say(["", `┌ ${heading}`, ...lines.map((line) => `│ ${line}`.trimEnd()), "└", ""].join("\n"));
  }

  function write(line: string): void {
    const { level, msg, issue, state, attempt } = logLineSchema.parse(JSON.parse(line));
    if (level >= PINO_WARN) return say(`warning: ${line.trim()}`);
    if (msg !== "dispatch changed" || !issue || !state || states.get(issue) === state) return;
    states.set(issue, state);
    say(`${issue} → ${state} (attempt ${attempt})`);
  }

  return {
    say,
    quote,
    log: { write },
    comment(issue, { byBot, body }, change) {
      // The status comment only repeats the state changes.
      if (byBot && change === "created" && !body.startsWith("## Countersign"))
        quote(`comment on ${issue}`, body);
    },
  };
}

/** Leaves out what a browser would not show at first: hidden markers, link targets and folded text. */
function forTerminal(markdown: string): string {
  return markdown
    .replace(/\s*<!--.*-->\s*$/, "")
    .replace(/\[(`[^`]*`)\]\([^)]*\)/g, "$1")
    .replace(/<details><summary>(.*)<\/summary>[\s\S]*?<\/details>/g, "▸ $1 (folded)")
    .replace(/^\+\+\+ (.*)[\s\S]*?^\+\+\+$/gm, "▸ $1 (folded)");
}
