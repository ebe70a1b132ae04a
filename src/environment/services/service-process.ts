import { setTimeout as sleep } from "node:timers/promises";
import { formatDuration } from "../../common/units.js";
import {
  describeEnding,
  type ProcessResult,
  type RunUntrusted,
  succeeded,
  type UntrustedProcess,
} from "../../sandbox/process.js";

const POLL_MS = 100;

type ServiceCommand = Omit<UntrustedProcess, "deadlineMs">;

/** One running service. A cancellation does not end it, since `teardown` still needs it. */
export class ServiceProcess {
  /** Set once the service has ended. */
  result: ProcessResult | undefined;
  private readonly stopping = new AbortController();
  private readonly ended: Promise<ProcessResult>;
  private hasPrintedReady = false;

  /** `ready` is a line of the service's output, or a shell command. */
  constructor(
    private readonly run: RunUntrusted,
    private readonly command: ServiceCommand,
    private readonly ready: RegExp | string,
  ) {
    const onLine = (line: string): void => {
      this.hasPrintedReady ||= ready instanceof RegExp && ready.test(line);
    };
    const untrusted = { ...command, deadlineMs: Infinity, stop: this.stopping.signal, onLine };
    this.ended = run(untrusted, new AbortController().signal).then((result) => (this.result = result));
    // `stop` throws the error. Until then it must not count as unhandled.
    this.ended.catch(() => this.stopping.abort());
  }

  /** Returns null once the service is ready. Otherwise stops it, and returns how it failed, with its log. */
  async waitUntilReady(timeoutMs: number, signal: AbortSignal): Promise<ProcessResult | null> {
    const endsAt = performance.now() + timeoutMs;
    let probe: ProcessResult | undefined;
    while (!this.result && !this.stopping.signal.aborted && performance.now() < endsAt) {
      if (typeof this.ready === "string") {
        const argv = ["sh", "-c", this.ready] as const;
        probe = await this.run({ ...this.command, argv, deadlineMs: endsAt - performance.now() }, signal);
      }
      if (!this.result && (probe ? succeeded(probe.ending) : this.hasPrintedReady)) return null;
      await sleep(probe ? POLL_MS : POLL_MS / 10, undefined, { signal });
    }
    const hasExited = this.result !== undefined;
    const result = await this.stop();
    if (hasExited) return succeeded(result.ending) ? { ...result, ending: { kind: "daemonized" } } : result;
    const lastProbe = probe ? ` \`ready\` ${describeEnding(probe.ending)}.\n${probe.tail}` : "";
    const tail = `${result.tail}\nThe service was not ready after ${formatDuration(timeoutMs)}.${lastProbe}`;
    return { ...result, ending: { kind: "deadline", afterMs: timeoutMs }, tail };
  }

  stop(): Promise<ProcessResult> {
    this.stopping.abort();
    return this.ended;
  }
}
