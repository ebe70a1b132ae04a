import type { TranscriptEvent } from "./stream.js";

const MOST_EVENTS = 1000;
const MOST_CHARS = 1024 * 1024;

interface Waiting {
  at: number;
  event: TranscriptEvent;
  chars: number;
}

/** Events not yet stored. When full it drops the oldest, since the last events explain how a run ended. */
export class Backlog {
  private waiting: Waiting[] = [];
  private chars = 0;
  private omitted = 0;

  get isEmpty(): boolean {
    return this.waiting.length === 0;
  }

  add(event: TranscriptEvent): void {
    const chars = charsIn(event);
    // One event may be larger than the whole backlog. It is kept until the next, unless that is the run's end.
    while (!this.isEmpty && event.type !== "end" && !this.hasRoomFor(chars)) {
      this.chars -= this.waiting.shift()?.chars ?? 0;
      this.omitted++;
    }
    this.waiting.push({ at: Date.now(), event, chars });
    this.chars += chars;
  }

  countAsOmitted(events: number): void {
    this.omitted += events;
  }

  take(): { omitted: number; kept: Waiting[] } {
    const batch = { omitted: this.omitted, kept: this.waiting };
    this.waiting = [];
    this.chars = 0;
    this.omitted = 0;
    return batch;
  }

  private hasRoomFor(chars: number): boolean {
    return this.waiting.length < MOST_EVENTS && this.chars + chars <= MOST_CHARS;
  }
}

function charsIn(event: TranscriptEvent): number {
  if (event.type === "tool") return event.name.length + event.input.length;
  if (event.type === "session") return event.id.length;
  return "text" in event ? event.text.length : 0;
}
