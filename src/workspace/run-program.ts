import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { createReadStream } from "node:fs";
import { pipeline, type Readable, type Writable } from "node:stream";

const TIMEOUT_MS = 30 * 60 * 1000;
const FORCE_MS = 5000;
const MAX_OUTPUT_BYTES = 256 * 1024 * 1024;

export interface ProgramOptions {
  cwd: string;
  /** The whole environment. */
  env: NodeJS.ProcessEnv;
  input?: string | Buffer | { file: string };
  /** Takes stdout as it comes, and the result then has none. */
  output?: Writable;
  signal?: AbortSignal;
}

export interface ProgramResult {
  /** Null unless the program ran to its own end. */
  code: number | null;
  /** How it ended, for an error message. */
  ending: string;
  stdout: Buffer;
  stderr: Buffer;
}

/** Runs a trusted program. A dispatch does so dozens of times, and execa would cost more than most of them. */
export async function runProgram(
  program: string,
  args: string[],
  { cwd, env, input, output, signal }: ProgramOptions,
): Promise<ProgramResult> {
  signal?.throwIfAborted();
  const child = spawn(program, args, { cwd, env });
  const timers = [setTimeout(() => stop("it timed out"), TIMEOUT_MS)];
  let problem: string | undefined;

  function stop(reason: string): void {
    problem ??= reason;
    child.kill();
    timers.push(setTimeout(() => child.kill("SIGKILL"), FORCE_MS));
    // Its own children may hold the pipes open.
    child.stdout.destroy();
    child.stderr.destroy();
  }

  if (child.pid === undefined) {
    const error = await new Promise<Error>((failed) => child.once("error", failed));
    timers.forEach(clearTimeout);
    return { code: null, ending: error.message, stdout: Buffer.alloc(0), stderr: Buffer.alloc(0) };
  }
  const cancel = (): void => stop("it was cancelled");
  signal?.addEventListener("abort", cancel);
  child.on("error", (error) => (problem ??= error.message));
  feed(child, input, stop);
  if (output) pipeline(child.stdout, output, (error) => error && stop("its output was not read"));
  const stdout = output ? [] : collect(child.stdout, stop);
  const stderr = collect(child.stderr, stop);

  await new Promise((closed) => child.once("close", closed));
  timers.forEach(clearTimeout);
  signal?.removeEventListener("abort", cancel);
  signal?.throwIfAborted();
  return {
    code: problem === undefined ? child.exitCode : null,
    ending: problem ?? `it ended with ${child.signalCode ?? `exit code ${child.exitCode}`}`,
    stdout: Buffer.concat(stdout),
    stderr: Buffer.concat(stderr),
  };
}

function feed(
  { stdin }: ChildProcessWithoutNullStreams,
  input: ProgramOptions["input"],
  stop: (reason: string) => void,
): void {
  // A program may exit without reading all of it, and then its exit code says why.
  stdin.on("error", () => stdin.destroy());
  if (typeof input !== "object" || Buffer.isBuffer(input)) return void stdin.end(input);
  const file = createReadStream(input.file).on("error", (error) => stop(error.message));
  file.pipe(stdin).once("close", () => file.destroy());
}

function collect(stream: Readable, stop: (reason: string) => void): Buffer[] {
  const chunks: Buffer[] = [];
  let bytes = 0;
  stream.on("error", (error) => stop(error.message));
  stream.on("data", (chunk: Buffer) => {
    bytes += chunk.length;
    if (bytes > MAX_OUTPUT_BYTES) stop("it printed more than 256 MiB");
    else chunks.push(chunk);
  });
  return chunks;
}
