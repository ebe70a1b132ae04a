import { StringDecoder } from "node:string_decoder";
import type { ProcessResult } from "../process.js";

const STDOUT_LIMIT_BYTES = 1024 * 1024;
/** Decoding and parsing a line can take four times its size. */
const LINE_LIMIT_BYTES = 4 * 1024 * 1024;
const TAIL_LIMIT_CHARS = 16 * 1024;
const NEWLINE = 0x0a;

/** What is kept of a process's output. Its size is bounded, whatever is printed. */
export class Output {
  /** Whether `startMarker` has appeared on stderr. The marker is not kept. */
  started = false;
  private readonly stdout = new BoundedBuffer(STDOUT_LIMIT_BYTES);
  private readonly stdoutLines: Lines | undefined;
  private readonly stderrLines: Lines | undefined;
  private readonly stdoutDecoder = new StringDecoder();
  private readonly stderrDecoder = new StringDecoder();
  private tail = "";

  constructor(
    private readonly startMarker: string,
    onLine?: (line: string) => void,
    onStderrLine?: (line: string) => void,
  ) {
    this.stdoutLines = onLine && new Lines(onLine);
    this.stderrLines =
      onStderrLine &&
      new Lines((line) => {
        if (line !== startMarker) onStderrLine(line.replace(startMarker, ""));
      });
  }

  addStdout(chunk: Buffer): void {
    this.stdout.add(chunk);
    this.addToTail(this.stdoutDecoder.write(chunk));
    this.stdoutLines?.add(chunk);
  }

  addStderr(chunk: Buffer): void {
    const text = this.stderrDecoder.write(chunk);
    this.started ||= text.includes(this.startMarker);
    this.addToTail(text.replace(this.startMarker, ""));
    this.stderrLines?.add(chunk);
  }

  finish(): Pick<ProcessResult, "stdout" | "stdoutCut" | "tail"> {
    this.stdoutLines?.finish();
    this.stderrLines?.finish();
    this.addToTail(this.stdoutDecoder.end() + this.stderrDecoder.end());
    // The cut may have fallen inside a surrogate pair.
    const tail = this.tail.replace(/^[\udc00-\udfff]/, "");
    return { stdout: this.stdout.text(), stdoutCut: this.stdout.overflowed, tail };
  }

  private addToTail(text: string): void {
    this.tail = (this.tail + text).slice(-TAIL_LIMIT_CHARS);
  }
}

/** Splits a stream into lines, and leaves out those over the size limit. */
class Lines {
  private readonly line = new BoundedBuffer(LINE_LIMIT_BYTES);

  constructor(private readonly onLine: (line: string) => void) {}

  add(chunk: Buffer): void {
    let start = 0;
    for (let end = chunk.indexOf(NEWLINE); end !== -1; end = chunk.indexOf(NEWLINE, start)) {
      this.line.add(chunk.subarray(start, end));
      this.endLine();
      start = end + 1;
    }
    this.line.add(chunk.subarray(start));
  }

  finish(): void {
    if (this.line.length > 0) this.endLine();
  }

  private endLine(): void {
    const line = this.line.overflowed ? undefined : this.line.text();
    this.line.clear();
    if (line !== undefined) this.onLine(line.endsWith("\r") ? line.slice(0, -1) : line);
  }
}

/** Copies into one buffer, as a list of chunks would cost far more than its bytes if they came one by one. */
class BoundedBuffer {
  length = 0;
  overflowed = false;
  private bytes = Buffer.alloc(0);

  constructor(private readonly limit: number) {}

  add(chunk: Buffer): void {
    const wanted = this.length + chunk.length;
    this.overflowed ||= wanted > this.limit;
    if (wanted > this.bytes.length && this.bytes.length < this.limit) {
      this.bytes = Buffer.concat([this.bytes], Math.min(wanted * 2, this.limit));
    }
    this.length += chunk.copy(this.bytes, this.length);
  }

  text(): string {
    return this.bytes.toString("utf8", 0, this.length);
  }

  clear(): void {
    this.length = 0;
    this.overflowed = false;
  }
}
