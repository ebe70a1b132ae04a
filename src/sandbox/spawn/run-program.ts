import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { createReadStream } from "node:fs";
import { pipeline, type Readable, type Writable } from "node:stream";
import { hasCode } from "../../common/errors.js";

const TIMEOUT_MS = 30 * 60 * 1000;
const FORCE_MS = 5000;
const MAX_OUTPUT_BYTES = 256 * 1024 * 1024;
const STALLED = "it stalled";

export interface ProgramOptions {
  cwd: string;
  /** The whole environment. */
  env: NodeJS.ProcessEnv;
  input?: string | Buffer | { file: string };
  /** Streams stdout here instead of into the result. */
  output?: Writable;
  signal?: AbortSignal;
  /** Ends the program once it has printed nothing for this long. */
  silenceMs?: number;
}

export interface ProgramResult {
  /** Null unless the program exited by itself. */
  code: number | null;
  /** How it ended, for an error message. */
  ending: string;
  /** Whether `silenceMs` ended the program. */
  stalled?: boolean;
  stdout: Buffer;
  stderr: Buffer;
}

/** Runs a trusted program. A dispatch runs dozens, and execa's overhead exceeds the run time of most. */
export async function runProgram(
  program: string,
  args: string[],
  { cwd, env, input, output, signal, silenceMs }: ProgramOptions,
): Promise<ProgramResult> {
  signal?.throwIfAborted();
  // A process group of its own, so that helpers such as ssh and git-remote-https can be ended with it.
  const child = spawn(program, args, { cwd, env, detached: true });
  const timers = [setTimeout(() => stop("it timed out"), TIMEOUT_MS)];
  let problem: string | undefined;

  function stop(reason: string): void {
    problem ??= reason;
    signalGroup(child.pid, "SIGTERM");
    timers.push(setTimeout(() => signalGroup(child.pid, "SIGKILL"), FORCE_MS));
    // The program's children may hold the pipes open.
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

  if (silenceMs !== undefined) {
    const silence = setTimeout(() => stop(STALLED), silenceMs);
    timers.push(silence);
    for (const stream of [child.stdout, child.stderr]) stream.on("data", () => silence.refresh());
  }

  await new Promise((closed) => child.once("close", closed));
  if (problem !== undefined) signalGroup(child.pid, "SIGKILL");
  timers.forEach(clearTimeout);
  signal?.removeEventListener("abort", cancel);
  signal?.throwIfAborted();
  return {
    code: problem === undefined ? child.exitCode : null,
    ending: problem ?? `it ended with ${child.signalCode ?? `exit code ${child.exitCode}`}`,
    stalled: problem === STALLED,
    stdout: Buffer.concat(stdout),
    stderr: Buffer.concat(stderr),
  };
}

export function signalGroup(leader: number | undefined, name: NodeJS.Signals): void {
  try {
    if (leader !== undefined) process.kill(-leader, name);
  } catch (error) {
    // The group has already exited. macOS gives EPERM for a group of zombies.
    if (!hasCode(error, "ESRCH", "EPERM")) throw error;
  }
}

function feed(
  { stdin }: ChildProcessWithoutNullStreams,
  input: ProgramOptions["input"],
  stop: (reason: string) => void,
): void {
  // A program may exit without reading all its input. Its exit code then says why.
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
