import { createInterface } from "node:readline";
import type { TranscriptEntry } from "../store/transcripts/stream.js";
import { formatEntry } from "./output/format-transcript.js";
import { printable } from "./output/format.js";
import { markdownFor } from "./output/markdown.js";
import { stdinOf, type Terminal } from "./terminal.js";

/** Progress and questions for the user. They go to stderr, which leaves stdout to the result. */
export interface Dialog {
  isInteractive: boolean;
  tell(text: string): void;
  tellMarkdown(source: string): void;
  tellTranscript(entry: TranscriptEntry): void;
  /** Null at the end of the input, or on Ctrl-C. */
  ask(question: string): Promise<string | null>;
  /** Like `ask`, without echoing the answer. */
  askSecret(question: string): Promise<string | null>;
}

export function createDialog(terminal: Terminal, signal: AbortSignal): Dialog {
  const input = stdinOf(terminal);
  const markdown = markdownFor(terminal, terminal.stderr);

  async function readAnswer(question: string, hidden: boolean): Promise<string | null> {
    if (signal.aborted || input.readableEnded) return null;
    // With `terminal` set, readline does the echoing itself. It has no output stream, so nothing is shown.
    const lines = createInterface({ input, terminal: hidden, historySize: 0, signal });
    terminal.stderr.write(`${question} `);
    try {
      const first = await lines[Symbol.asyncIterator]().next();
      return first.done ? null : first.value.trim();
    } finally {
      lines.close();
      if (hidden) terminal.stderr.write("\n");
    }
  }

  return {
    isInteractive: input.isTTY === true,
    tell: (text) => void terminal.stderr.write(`${printable(text)}\n`),
    tellMarkdown: (source) => void terminal.stderr.write(`\n${markdown(source)}\n\n`),
    tellTranscript: (entry) => void terminal.stderr.write(`${formatEntry(entry, markdown)}\n`),
    ask: (question) => readAnswer(question, false),
    askSecret: (question) => readAnswer(question, true),
  };
}
