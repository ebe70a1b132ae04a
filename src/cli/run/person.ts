import { createInterface } from "node:readline";
import { printable } from "../format.js";
import { stdinOf, type Terminal } from "../terminal.js";

/** Whoever is at the terminal. All of this goes to stderr, which leaves stdout to the result. */
export interface Person {
  isPresent: boolean;
  tell(text: string): void;
  /** Null at the end of the input, or on Ctrl-C. */
  ask(question: string): Promise<string | null>;
}

export function personAt(terminal: Terminal, signal: AbortSignal): Person {
  const input = stdinOf(terminal);
  return {
    isPresent: input.isTTY === true,
    tell: (text) => void terminal.stderr.write(`${printable(text)}\n`),
    async ask(question) {
      if (signal.aborted || input.readableEnded) return null;
      terminal.stderr.write(`${question} `);
      const lines = createInterface({ input, terminal: false, signal });
      try {
        const first = await lines[Symbol.asyncIterator]().next();
        return first.done ? null : first.value.trim();
      } finally {
        lines.close();
      }
    },
  };
}
