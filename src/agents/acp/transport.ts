import { PassThrough } from "node:stream";
import type { AnyMessage, Stream } from "@agentclientprotocol/sdk";
import { z } from "zod";
import { parseJsonLine } from "../cli/json-line.js";

const MAX_OPEN_REQUESTS = 1000;
const MAX_OPEN_LENGTH = 16 * 1024 * 1024;

const envelope = { jsonrpc: z.literal("2.0"), id: z.union([z.string(), z.number()]) };
const messageSchema = z.union([
  z.object({ ...envelope, method: z.string(), params: z.unknown().optional() }),
  z.object({ method: z.literal("session/update"), params: z.object({ update: z.unknown() }) }),
  z.object({
    ...envelope,
    error: z.object({ code: z.number(), message: z.string(), data: z.unknown().optional() }),
  }),
  z.object({ ...envelope, result: z.unknown() }),
]);

/**
 * Connects the SDK to the process's stdio. An agent can print faster than the SDK reads, so only requests and
 * responses are queued, up to a limit. Updates bypass the queue.
 */
export class AcpTransport {
  readonly stdin = new PassThrough();
  readonly stream: Stream;
  ended = false;
  private incoming: ReadableStreamDefaultController<AnyMessage> | undefined;
  private readonly awaited = new Set<unknown>();
  /** The length of each agent request whose response the agent has not yet read. */
  private readonly open: number[] = [];

  constructor(private readonly onUpdate: (update: unknown) => void) {
    this.stream = {
      readable: new ReadableStream({
        start: (controller) => void (this.incoming = controller),
        cancel: () => void (this.incoming = undefined),
      }),
      writable: new WritableStream({ write: (message) => this.write(message) }),
    };
  }

  read(line: string): void {
    const message = parseJsonLine(messageSchema, line);
    if (!message || !this.incoming) return;
    if (!("id" in message)) this.onUpdate(message.params.update);
    else if ("method" in message) this.enqueueRequest(message, line.length);
    else if (this.awaited.delete(message.id)) this.incoming.enqueue(message);
  }

  /** Call when the agent exits. The SDK still receives what is queued. */
  end(): void {
    this.ended = true;
    this.incoming?.close();
    this.incoming = undefined;
  }

  private enqueueRequest(request: AnyMessage, length: number): void {
    this.open.push(length);
    if (this.open.length <= MAX_OPEN_REQUESTS && this.open.reduce((a, b) => a + b) <= MAX_OPEN_LENGTH) {
      this.incoming?.enqueue(request);
      return;
    }
    this.incoming?.error(new Error("it sent requests faster than it read the answers"));
    this.incoming = undefined;
  }

  private async write(message: AnyMessage): Promise<void> {
    if ("method" in message && "id" in message) this.awaited.add(message.id);
    // A write fails only once the conversation is over.
    await new Promise((taken) => this.stdin.write(`${JSON.stringify(message)}\n`, taken));
    if (!("method" in message)) this.open.shift();
  }
}
