// What a network of its own costs a run, against the same sandbox with `network: open`.
import { mkdir, mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createAuthority } from "../../../scripts/authority.js";
import { bubblewrapSandbox } from "../../../src/sandbox/backends/bubblewrap.js";
import { describeFailure, succeeded, type UntrustedProcess } from "../../../src/sandbox/process.js";
import { createRunner } from "../../../src/sandbox/run-untrusted.js";
import { MB } from "../report.js";
import { interleave, median, pairedRatio } from "../sampling.js";
import { startServer } from "../service-process.js";
import type { Trial } from "../trial.js";

const SERVER = join(import.meta.dirname, "file-server.js");

export async function benchSealing({ report, closers, sized }: Trial): Promise<void> {
  const root = await mkdtemp(join(tmpdir(), "cs-bench-"));
  closers.add(() => rm(root, { recursive: true, force: true }));
  const home = join(root, "home");
  await mkdir(home);
  const authority = createAuthority(root);
  const identity = join(root, "identity.json");
  await writeFile(identity, JSON.stringify(authority.certify("127.0.0.1")));
  const bytes = sized(200 * MB);
  const secure = await startServer([SERVER, `${bytes}`, identity], closers);
  const plain = await startServer([SERVER, `${bytes}`], closers);
  const runner = createRunner(bubblewrapSandbox([]));

  /** The program's first line, and how long that took to come. */
  async function run(open: boolean, argv: UntrustedProcess["argv"]): Promise<{ line: string; ms: number }> {
    const calledAt = performance.now();
    let first: { line: string; ms: number } | undefined;
    const result = await runner(
      {
        argv,
        cwd: home,
        home,
        // curl is told below to exempt no host, and must not then use a proxy of this machine's.
        env: {
          http_proxy: "",
          https_proxy: "",
          HTTP_PROXY: "",
          HTTPS_PROXY: "",
          all_proxy: "",
          ALL_PROXY: "",
        },
        writable: [],
        readable: [authority.file],
        network: { open, allow: [], endpoints: [secure.url, plain.url] },
        deadlineMs: 60_000,
        onLine: (line) => (first ??= { line, ms: performance.now() - calledAt }),
      },
      new AbortController().signal,
    );
    if (succeeded(result.ending) && first) return first;
    throw new Error(`${describeFailure(argv[0], result)}\n${result.tail}`);
  }

  async function download(open: boolean, url: string, to: string): Promise<number> {
    const options = ["-fsS", "--noproxy", "", "--cacert", authority.file, "--output", to];
    const { line } = await run(open, ["curl", ...options, "-w", "%{size_download} %{time_total}\n", url]);
    await rm(join(home, "package"), { force: true });
    const [received, seconds = NaN] = line.split(" ").map(Number);
    if (received !== bytes) throw new Error(`curl got ${received} of ${bytes} bytes.`);
    return seconds * 1000;
  }

  async function compare(
    name: string,
    rounds: number,
    take: (open: boolean) => Promise<number>,
  ): Promise<[sealed: number[], open: number[]]> {
    const cases = [() => take(false), () => take(true)];
    const [sealed = [], open = []] = await interleave({ warmUp: 2, rounds: sized(rounds) }, cases);
    report.figure(`${name}, network: open`, median(open), "ms");
    report.figure(`${name}, sealed`, median(sealed), "ms");
    return [sealed, open];
  }

  const [late, early] = await compare("Start", 40, async (open) => (await run(open, ["echo", "started"])).ms);
  const added = median(late.map((ms, round) => ms - (early[round] ?? NaN)));
  report.atMost(150, "Added to the start by sealing", added, "ms");

  const toFile = await compare("TLS to a file", 15, (open) => download(open, secure.url, "package"));
  report.atMost(1.3, "TLS to a file, sealed against open", pairedRatio(...toFile), "x");
  const toNowhere = await compare("Plain HTTP to /dev/null", 15, (open) =>
    download(open, plain.url, "/dev/null"),
  );
  report.figure("Plain HTTP to /dev/null, sealed against open", pairedRatio(...toNowhere), "x");
}
