import { basename, dirname } from "node:path";
import { execa } from "execa";
import type { Reply } from "./replies.js";
import { enter, type Call, type Route } from "./route.js";

// None of the machine's own git settings belong on a server.
function isolated(env: Record<string, string | undefined> = {}): { extendEnv: false; env: typeof env } {
  return { extendEnv: false, env: { PATH: process.env.PATH, GIT_CONFIG_NOSYSTEM: "1", ...env } };
}

/** Git's output, or nothing where it says no. */
export async function askGit(bareRepo: string, ...args: string[]): Promise<string | undefined> {
  const result = await execa("git", ["--git-dir", bareRepo, ...args], { ...isolated(), reject: false });
  return result.failed ? undefined : result.stdout;
}

export function commitOf(bareRepo: string, name: string): Promise<string | undefined> {
  return askGit(bareRepo, "rev-parse", "--verify", "--quiet", "--end-of-options", `${name}^{commit}`);
}

export const gitRoutes = [smartHttp("git-fetch", "upload-pack"), smartHttp("git-push", "receive-pack")];

function smartHttp(operation: "git-fetch" | "git-push", service: string): Route {
  const endpoint = `info/refs\\?service=git-${service}|git-${service}`;
  return {
    operation,
    pattern: new RegExp(
      `^(?:GET|POST) /(?<owner>[^/]+)/(?<repo>[^/]+?)(?:\\.git)?/(?<endpoint>${endpoint})$`,
    ),
    handle: (call) => runBackend(call, operation === "git-push" ? "write" : "read"),
  };
}

async function runBackend(call: Call, level: "read" | "write"): Promise<Reply> {
  const { repo, user } = enter(call, "contents", level, "git");
  const [endpoint, query = ""] = (call.params.endpoint ?? "").split("?");
  const cgi = isolated({
    GIT_PROJECT_ROOT: dirname(repo.path),
    GIT_HTTP_EXPORT_ALL: "1",
    PATH_INFO: `/${basename(repo.path)}/${endpoint}`,
    QUERY_STRING: query,
    REQUEST_METHOD: call.method,
    REMOTE_USER: user.login,
    CONTENT_TYPE: call.headers["content-type"],
    CONTENT_LENGTH: String(call.body.length),
    HTTP_CONTENT_ENCODING: call.headers["content-encoding"],
    HTTP_GIT_PROTOCOL: call.headers["git-protocol"]?.toString(),
  });
  const options = {
    ...cgi,
    input: call.body,
    encoding: "buffer",
    stripFinalNewline: false,
    reject: false,
  } as const;
  return parseCgi(Buffer.from((await execa("git", ["http-backend"], options)).stdout));
}

function parseCgi(output: Buffer): Reply {
  const end = output.indexOf("\r\n\r\n");
  if (end < 0) return { status: 500, body: { message: "git http-backend gave no answer" } };
  const fields = output
    .subarray(0, end)
    .toString()
    .matchAll(/^([\w-]+): (.*)$/gm);
  const { status = "200", ...headers } = Object.fromEntries(
    Array.from(fields, ([, name = "", value = ""]) => [name.toLowerCase(), value]),
  );
  return { status: Number.parseInt(status), headers, body: output.subarray(end + 4) };
}
