import { styleText } from "node:util";
import type { State } from "../../dispatch/model/states.js";
import type { Terminal } from "../terminal.js";

export type Tint =
  "green" | "yellow" | "red" | "cyan" | "dim" | "bold" | "italic" | "underline" | "strikethrough";
export type Paint = (tint: Tint, text: string) => string;

export const STATE_TINTS: Record<State, Tint> = {
  dispatched: "cyan",
  working: "cyan",
  auditing: "cyan",
  rework: "cyan",
  waiting: "yellow",
  done: "green",
  stuck: "red",
  cancelled: "dim",
};

export const plain: Paint = (_tint, text) => text;

/** Colours only what a person reads on a terminal, and nothing under NO_COLOR. */
export function paintFor({ stdout, environment }: Pick<Terminal, "stdout" | "environment">): Paint {
  if (!stdout.isTTY || environment.TERM === "dumb" || environment.NO_COLOR) return plain;
  return (tint, text) => styleText(tint, text, { validateStream: false });
}
