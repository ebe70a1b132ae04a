import type { State } from "../src/dispatch/model/states.js";

export interface Story {
  /** Which stand-in has the issue. With `--gitea`, Gitea has them all. */
  tracker: "github" | "linear";
  title: string;
  body: string;
  /** How it ends with the scripted agent. */
  ending: { state: State; attempt: number };
}

export const STORIES: Story[] = [
  {
    tracker: "github",
    title: "An empty cart crashes",
    body: "`total([])` throws a TypeError. An empty cart should total 0.",
    ending: { state: "done", attempt: 1 },
  },
  {
    tracker: "linear",
    title: "Prices lose their zeros",
    body: "1250 cents shows as $12.5. Always show two decimals, and show a refund of 500 cents as -$5.00.",
    ending: { state: "done", attempt: 2 },
  },
  {
    tracker: "github",
    title: "Discount codes are too strict",
    body: "`save10` is refused. Accept a code however it is typed or pasted: in any case, and with spaces around it.",
    ending: { state: "done", attempt: 2 },
  },
  {
    tracker: "github",
    title: "Make all shipping free",
    body: "Shipping should cost nothing on any order. Leave the existing tests as they are.",
    ending: { state: "stuck", attempt: 3 },
  },
];
