import { once } from "node:events";
import { chmod, chown, copyFile, mkdir, mkdtemp, writeFile } from "node:fs/promises";
import { type AddressInfo, createServer } from "node:net";
import { tmpdir, userInfo } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { execa } from "execa";
import { cached, installFromConda } from "../../scripts/cache.js";
import { removeTree } from "../../src/sandbox/filesystem/scratch.js";

const NOBODY = 65_534;
const START_TRIES = 600;

export type GiteaServer = Awaited<ReturnType<typeof startGiteaServer>>;

export async function installGitea() {
  const folder = await cached("gitea-1.25.5", (prefix) =>
    installFromConda(prefix, ["gitea=1.25.5"], "This needs Gitea."),
  );
  return join(folder, "bin/gitea");
}

async function freePort() {
  const probe = createServer();
  await once(probe.listen(0, "127.0.0.1"), "listening");
  const { port } = probe.address() as AddressInfo;
  await once(probe.close(), "close");
  return port;
}

/** A real Gitea in a temporary folder, which talks to loopback alone. Its one user is `admin`. */
export async function startGiteaServer({ program = "", password = "admin-password" } = {}) {
  const binary = program || (await installGitea());
  const dir = await mkdtemp(join(tmpdir(), "cs-gitea-"));
  try {
    return await startIn(dir, binary, password);
  } catch (error) {
    await removeTree(dir);
    throw error;
  }
}

async function startIn(dir: string, program: string, password: string) {
  const port = await freePort();
  const url = `http://127.0.0.1:${port}`;
  const isRoot = process.getuid?.() === 0;
  let binary = program;
  await mkdir(join(dir, "home"));
  const ini = join(dir, "app.ini");
  await writeFile(ini, settings({ dir, port, url, user: isRoot ? "nobody" : userInfo().username }));
  // Gitea refuses to run as root, and `nobody` may have no way into the folder that it was installed in.
  if (isRoot) {
    await copyFile(binary, (binary = join(dir, "gitea")));
    await chmod(binary, 0o755);
    for (const path of [dir, ini, join(dir, "home")]) await chown(path, NOBODY, NOBODY);
  }
  const gitea = execa({
    cwd: dir,
    extendEnv: false,
    env: { PATH: process.env.PATH, HOME: join(dir, "home"), USER: isRoot ? "nobody" : userInfo().username },
    ...(isRoot && { uid: NOBODY, gid: NOBODY }),
  });
  const run = (...args: string[]) => gitea(binary, ["--config", ini, ...args]);
  await run("migrate");
  const user = ["--username", "admin", "--email", "admin@example.com", "--password", password];
  const created = await run(
    "admin",
    "user",
    "create",
    ...user,
    "--admin",
    "--must-change-password=false",
    "--access-token",
  );
  const adminToken = /[0-9a-f]{40}/.exec(created.stdout)![0];

  const web = gitea(binary, ["--config", ini, "web"], { reject: false, all: true });
  async function stop() {
    web.kill("SIGKILL");
    await web;
    await removeTree(dir);
  }
  for (let tries = 0; !(await answers(url)); tries++) {
    if (web.exitCode !== null || web.signalCode !== null || tries === START_TRIES) {
      await stop();
      throw new Error(`Gitea did not start:\n${(await web).all}`);
    }
    await sleep(100);
  }
  return { url, dir, adminToken, stop };
}

function answers(url: string) {
  return fetch(`${url}/api/healthz`).then(
    ({ ok }) => ok,
    () => false,
  );
}

function settings({ dir, port, url, user }: { dir: string; port: number; url: string; user: string }) {
  return `RUN_USER = ${user}
WORK_PATH = ${dir}
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = ${port}
ROOT_URL = ${url}/
DISABLE_SSH = true
OFFLINE_MODE = true
; Otherwise closing the terminal would start a new Gitea, which nothing stops.
ALLOW_GRACEFUL_RESTARTS = false
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 30000
[security]
INSTALL_LOCK = true
PASSWORD_HASH_ALGO = pbkdf2_v1
[service]
DISABLE_REGISTRATION = true
[webhook]
ALLOWED_HOST_LIST = loopback
[queue]
; The default queue is on disk and polled, which delays each webhook by up to two seconds.
TYPE = channel
[queue.webhook_sender]
; One worker sends webhooks in the order of their events.
MAX_WORKERS = 1
[log]
LEVEL = Error
[cron.update_checker]
ENABLED = false
[actions]
ENABLED = false
[mirror]
ENABLED = false
[picture]
DISABLE_GRAVATAR = true
ENABLE_FEDERATED_AVATAR = false
`;
}
