import type { TranscriptEvent } from "./stream.js";

const MOST_EVENTS = 1000;
const MOST_CHARS = 1024 * 1024;

interface Waiting {
  at: number;
  happening: TranscriptEvent;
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

  add(happening: TranscriptEvent): void {
    const chars = charsIn(happening);
    // One event may be larger than the whole backlog. It is kept until the next, unless that is the run's end.
    while (!this.isEmpty && happening.type !== "end" && !this.hasRoomFor(chars)) {
      this.chars -= this.waiting.shift()?.chars ?? 0;
      this.omitted++;
    }
    this.waiting.push({ at: Date.now(), happening, chars });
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

function charsIn(happening: TranscriptEvent): number {
  if (happening.type === "tool") return happening.name.length + happening.input.length;
  if (happening.type === "session") return happening.id.length;
  return "text" in happening ? happening.text.length : 0;
}
