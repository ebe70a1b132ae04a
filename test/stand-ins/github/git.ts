import { existsSync, mkdirSync, renameSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { gunzipSync } from "node:zlib";
import { type ProgramResult, runProgram } from "../../../src/sandbox/spawn/run-program.js";
import type { Reply } from "./replies.js";
import { type Call, enter, type Route } from "./route.js";
import type { PullRequest } from "./world.js";

const HEADS = "refs/heads/";

// None of the machine's own git settings belong on a server.
function runGit(args: string[], env: NodeJS.ProcessEnv = {}, input?: Buffer): Promise<ProgramResult> {
  return runProgram("git", args, {
    cwd: "/",
    env: { PATH: process.env.PATH, GIT_CONFIG_NOSYSTEM: "1", ...env },
    input,
  });
}

/** Git's output, or nothing if git fails. */
export async function askGit(bareRepo: string, ...args: string[]): Promise<string | undefined> {
  const { code, stdout } = await runGit(["--git-dir", resolve(bareRepo), ...args]);
  return code === 0 ? stdout.toString().trimEnd() : undefined;
}

export function commitOf(bareRepo: string, name: string): Promise<string | undefined> {
  return askGit(bareRepo, "rev-parse", "--verify", "--quiet", "--end-of-options", `${name}^{commit}`);
}

/** Also moves `refs/pull/N/head`. That is written as a file, so that it is there before any webhook says so. */
export function setHead(pull: PullRequest, commit: string): void {
  pull.head.sha = commit;
  const folder = join(pull.repo.path, "refs/pull", String(pull.number));
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, "head.lock"), `${commit}\n`);
  renameSync(join(folder, "head.lock"), join(folder, "head"));
}

export const gitRoutes = [smartHttp("git-fetch", "upload-pack"), smartHttp("git-push", "receive-pack")];

function smartHttp(operation: "git-fetch" | "git-push", service: string): Route {
  const endpoint = `info/refs\\?service=git-${service}|git-${service}`;
  return {
    operation,
    pattern: new RegExp(
      `^(?:GET|POST) /(?<owner>[^/]+)/(?<repo>[^/]+?)(?:\\.git)?/(?<endpoint>${endpoint})$`,
    ),
    handle: (call) => serveGit(call, service),
  };
}

/** What `git http-backend` does, without its two processes for each request. See gitprotocol-http(5). */
async function serveGit(call: Call, service: string): Promise<Reply> {
  const { repo, user } = enter(call, "contents", service === "receive-pack" ? "write" : "read", "git");
  if (!existsSync(repo.path)) return { status: 404, body: Buffer.alloc(0) };
  const advertising = call.method === "GET";
  const protocol = call.headers["git-protocol"]?.toString();
  const input = call.headers["content-encoding"] === "gzip" ? gunzipSync(call.body) : call.body;
  const run = (): Promise<ProgramResult> =>
    runGit(
      [
        "-c",
        "receive.autoGc=false",
        service,
        "--stateless-rpc",
        ...(advertising ? ["--advertise-refs"] : []),
        repo.path,
      ],
      { GIT_PROTOCOL: protocol },
      input,
    );
  // In version 2, the first answer lists only what git can do, and so never changes.
  const isGreeting = advertising && service === "upload-pack" && protocol === "version=2";
  const { stdout } = await (isGreeting ? (call.world.gitGreeting ??= run()) : run());
  if (service === "receive-pack") {
    for (const [before = "", after = "", ref = ""] of commandsIn(input)) {
      if (ref.startsWith(HEADS) && stdout.includes(`ok ${ref}\n`))
        void call.activity.announcePush(repo, { branch: ref.slice(HEADS.length), before, after }, user);
    }
  }
  const banner = advertising && !isGreeting ? `${packetLine(`# service=git-${service}\n`)}0000` : "";
  return {
    status: 200,
    headers: { "content-type": `application/x-git-${service}-${advertising ? "advertisement" : "result"}` },
    body: Buffer.concat([Buffer.from(banner), stdout]),
  };
}

/** The packet lines before the first flush, as words. */
function commandsIn(push: Buffer): string[][] {
  const length = Number.parseInt(push.toString("latin1", 0, 4), 16);
  if (!length) return [];
  return [
    push.toString("utf8", 4, length).replace("\0", " ").trim().split(" "),
    ...commandsIn(push.subarray(length)),
  ];
}

function packetLine(text: string): string {
  return (text.length + 4).toString(16).padStart(4, "0") + text;
}
