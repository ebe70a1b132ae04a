import { createHash } from "node:crypto";
import { existsSync, readdirSync, statSync } from "node:fs";
import { chmod, chown, mkdir, mkdtemp, rename } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { execa } from "execa";
import { SetupError } from "../../common/errors.js";
import type { Mirror } from "../../git/mirror/mirror.js";
import { findProgram, realPath } from "../../sandbox/filesystem/paths.js";
import { removeTree } from "../../sandbox/filesystem/scratch.js";
import type { PresetAddress, PresetLaunch } from "./preset.js";

const PROGRAMS = ["postgres", "initdb", "psql"];
/** Debian keeps each version in a folder here, and none of them on PATH. */
const DEBIAN_VERSIONS = "/usr/lib/postgresql";
/** Postgres refuses to run as root. */
const NOBODY = 65_534;
const USER = "postgres";
const DATABASE = "test";
const READY = "countersign: postgres is ready";
const LOCALE = process.platform === "linux" ? "C.UTF-8" : "en_US.UTF-8";
const INITDB = [`--username=${USER}`, "--auth=trust", `--locale=${LOCALE}`, "--wal-segsize=1", "--no-sync"];

// The password is set through a socket in the private TMPDIR. Until then, a login that needs one fails.
const START = `
set -e
cd "$TMPDIR"
mkdir -m 700 data
tar -xof "$TEMPLATE" -C data
printf 'local all all trust\\nhost all all all %s\\n' "$AUTH" > data/pg_hba.conf
if [ "$(id -u)" = 0 ]; then
  chown -R ${NOBODY}:${NOBODY} .
  set -- setpriv --reuid ${NOBODY} --regid ${NOBODY} --clear-groups
fi
"$@" "$BIN/postgres" -D data -k "$TMPDIR" -h "$LISTEN" -c fsync=off -c full_page_writes=off &
server=$!
until grep -qs '^ready' data/postmaster.pid; do
  kill -0 $server 2>/dev/null || { wait $server; exit 1; }
  sleep 0.02
done
"$BIN/psql" -Xq -v ON_ERROR_STOP=1 -h "$TMPDIR" -U ${USER} -d ${DATABASE}
echo '${READY}'
wait $server
`;

/** The folder of Postgres's programs: that of the `postgres` on PATH, or else Debian's newest. */
export function findPostgres(): string {
  const onPath = findProgram("postgres");
  const versions = existsSync(DEBIAN_VERSIONS) ? readdirSync(DEBIAN_VERSIONS) : [];
  const folder = [
    ...(onPath ? [dirname(realPath(onPath))] : []),
    ...versions.toSorted((a, b) => Number(b) - Number(a)).map((name) => join(DEBIAN_VERSIONS, name, "bin")),
  ].find((candidate) => PROGRAMS.every((name) => findProgram(join(candidate, name))));
  if (folder !== undefined) return folder;
  throw new SetupError(
    "No Postgres server is installed on this machine. Install one with `sudo apt-get install postgresql`, " +
      "`sudo dnf install postgresql-server` or `brew install postgresql`, or put its bin folder on PATH.",
  );
}

export async function postgresLaunch(
  { port, password: required }: PresetAddress,
  mirror: Mirror,
): Promise<PresetLaunch> {
  const bin = findPostgres();
  const template = await mirror.exclusively("postgres", () => ensureTemplate(bin, mirror));
  const password = required ?? USER;
  const url = `postgresql://${USER}:${password}@127.0.0.1:${port}/${DATABASE}`;
  const access = required ? { LISTEN: "127.0.0.1", AUTH: "md5" } : { LISTEN: "localhost", AUTH: "trust" };
  return {
    argv: ["sh", "-c", START],
    stdin: `ALTER ROLE ${USER} PASSWORD '${password}';\n`,
    env: { ...access, BIN: bin, TEMPLATE: template, PGPORT: `${port}`, LC_ALL: LOCALE },
    readable: [template],
    readyLine: new RegExp(`^${READY}$`),
    url,
    variables: {
      DATABASE_URL: url,
      PGHOST: "127.0.0.1",
      PGPORT: `${port}`,
      PGUSER: USER,
      PGPASSWORD: password,
      PGDATABASE: DATABASE,
    },
  };
}

/**
 * An archive of an empty cluster, which unpacks much faster than initdb runs. No run can write to it. initdb reads
 * nothing of the repo's, so it runs outside the sandbox, where its user has the passwd entry that it needs.
 */
async function ensureTemplate(bin: string, { path, signal }: Mirror): Promise<string> {
  const build = JSON.stringify([bin, statSync(join(bin, "postgres")).mtimeMs, INITDB, DATABASE]);
  const folder = join(path, "postgres");
  const template = join(folder, `${createHash("sha256").update(build).digest("hex").slice(0, 16)}.tar`);
  if (existsSync(template)) return template;
  await removeTree(folder);
  await mkdir(folder);
  const data = await mkdtemp(join(tmpdir(), "cs-initdb-"));
  try {
    const identity = process.getuid?.() === 0 && { uid: NOBODY, gid: NOBODY };
    if (identity) await chown(data, NOBODY, NOBODY);
    const env = { PATH: process.env.PATH, TZ: "UTC", LC_ALL: LOCALE };
    const options = { cwd: "/", env, extendEnv: false, cancelSignal: signal, ...identity };
    await execa(join(bin, "initdb"), [...INITDB, data], options);
    await execa(join(bin, "postgres"), ["--single", "-F", "-D", data, "postgres"], {
      ...options,
      input: `CREATE DATABASE ${DATABASE}\n`,
    });
    const draft = join(folder, "draft");
    await execa("tar", ["-cf", draft, "-C", data, "."], { cancelSignal: signal });
    await chmod(draft, 0o644);
    await rename(draft, template);
    return template;
  } finally {
    await removeTree(data);
  }
}
