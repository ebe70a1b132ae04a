import { mkdir, readdir, symlink, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { execa } from "execa";

export interface RedisInstaller {
  /** The package manager's program. */
  tool: string;
  /** Installs under `into` without root, and returns the server's path. Libraries go in `into/lib`. */
  install(run: RunTool, into: string, scratch: string): Promise<string>;
}

/** Runs the installer's tool and returns its output. */
type RunTool = (...args: string[]) => Promise<string>;

export const INSTALLERS: readonly RedisInstaller[] = [
  { tool: "apt-get", install: installWithApt },
  { tool: "micromamba", install: installWithMicromamba },
  { tool: "brew", install: installWithBrew },
];

/** Unpacks the package, and whichever of its dependencies this machine lacks, using package lists of its own. */
async function installWithApt(run: RunTool, into: string, scratch: string): Promise<string> {
  const archives = join(scratch, "archives");
  await mkdir(join(archives, "partial"), { recursive: true });
  await mkdir(join(scratch, "lists/partial"), { recursive: true });
  // The system's hooks expect root and the system's lists. Only a config file can clear them.
  const noHooks = join(scratch, "apt.conf");
  const hooks = ["Pre-Invoke", "Post-Invoke", "Post-Invoke-Success"];
  await writeFile(noHooks, hooks.map((hook) => `#clear APT::Update::${hook};\n`).join(""));
  const settings = [
    `Dir::State::Lists=${join(scratch, "lists")}`,
    `Dir::Cache=${scratch}`,
    `Dir::Cache::Archives=${archives}`,
    "Debug::NoLocking=true",
    "Acquire::Languages=none",
  ];
  const options = ["-qq", "-c", noHooks, ...settings.flatMap((setting) => ["-o", setting])];
  const downloadOnly = ["--download-only", "--reinstall", "--no-install-recommends"];

  // One broken third-party source fails the update, though the lists that matter have arrived.
  const [update] = await Promise.allSettled([run(...options, "update")]);
  try {
    await run(...options, "install", ...downloadOnly, "redis-tools");
  } catch (error) {
    throw update.status === "rejected" ? update.reason : error;
  }

  for (const name of await readdir(archives)) {
    if (name.endsWith(".deb"))
      await execa("dpkg-deb", ["--extract", join(archives, name), join(into, "apt")]);
  }
  const libraries = (await readdir(join(into, "apt"), { recursive: true })).find((path) =>
    /^usr\/lib\/[^/]+-linux-[^/]+$/.test(path),
  );
  if (libraries) await symlink(join("apt", libraries), join(into, "lib"));
  // Debian ships one program, which is the server when it is called by that name.
  return join(into, "apt/usr/bin/redis-check-rdb");
}

async function installWithMicromamba(run: RunTool, into: string, scratch: string): Promise<string> {
  const prefix = join(into, "conda");
  const channel = ["--override-channels", "--channel", "conda-forge"];
  await run("create", "--yes", "--root-prefix", scratch, "--prefix", prefix, ...channel, "valkey-server");
  return join(prefix, "bin/valkey-server");
}

/** Homebrew can install only into its own prefix, so the cache holds just a link. */
async function installWithBrew(run: RunTool): Promise<string> {
  await run("install", "valkey");
  return join(await run("--prefix", "valkey"), "bin/valkey-server");
}
