import { formatDuration } from "../common/duration.js";
import type { Dispatch } from "../dispatch/model/dispatch.js";
import type { Hardship } from "../dispatch/model/tally.js";
import { type Account, accountOf } from "./closing-report.js";
import type { Room } from "./layout.js";

const RESULTS = {
  complete: "The work is complete.",
  partial: "The result is partial.",
  nothing: "Nothing was finished.",
};
const HARDSHIPS: [Hardship["kind"], string][] = [
  ["gap", "audit gaps"],
  ["retry", "steps that failed"],
  ["crash", "runs that failed"],
  ["conflict", "conflicts"],
  ["moved", "a base or branch that moved"],
];

/** The essentials of the closing report. The cost has a line of its own. */
export function closingLine(dispatch: Dispatch, room: Room): string {
  const account = accountOf(dispatch);
  const hard = HARDSHIPS.filter(([kind]) => account.hard.some((one) => one.kind === kind)).map(
    ([, name]) => name,
  );
  // A stuck comment lists its runs. After a pass, nothing else tells of a limit that one of them met.
  const crash = account.result === "complete" && account.hard.findLast(({ kind }) => kind === "crash");
  return [
    RESULTS[account.result],
    account.result === "partial" && `Still missing: ${room.inline(account.unfinished.join(", "), 300)}.`,
    `It took ${effortOf(account)}.`,
    hard.length > 0 && `What was hard: ${hard.join(", ")}.`,
    crash && `The last run that failed: ${room.inline(crash.text, 300)}`,
  ]
    .filter(Boolean)
    .join(" ");
}

export function effortOf({ durationMs, attempts, touches }: Account): string {
  const tries = `${attempts} ${attempts === 1 ? "attempt" : "attempts"}`;
  return `${formatDuration(durationMs)}, ${tries} and ${touches} human ${touches === 1 ? "touch" : "touches"}`;
}
