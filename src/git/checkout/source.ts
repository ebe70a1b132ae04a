import { type GitRemote, nulSeparated } from "../git.js";
import type { Mirror } from "../mirror/mirror.js";

/** A repository or one of its submodules. The objects of both are kept in the one mirror. */
export interface GitSource {
  mirror: Mirror;
  remote: GitRemote;
  /** The commit that URLs are read from. No worker has changed it. */
  base: string;
  usesLfs: boolean;
  usesSubmodules: boolean;
}

/** Detects LFS and submodules with one search, the only cost to a repository that uses neither. */
export async function sourceAt(mirror: Mirror, remote: GitRemote, base: string): Promise<GitSource> {
  const patterns = ["-e", "^[^#]*filter=lfs", "-e", String.raw`^[[:space:]]*\[submodule`];
  const { stdout } = await mirror.gitOnce(
    ["grep", "-lz", ...patterns, base, "--", ".gitmodules", ":(glob)**/.gitattributes"],
    { env: { GIT_LITERAL_PATHSPECS: "0" }, expect: [1] },
  );
  const files = nulSeparated(stdout);
  return {
    mirror,
    remote,
    base,
    usesLfs: files.some((file) => file.endsWith(".gitattributes")),
    usesSubmodules: files.includes(`${base}:.gitmodules`),
  };
}

/** Reads a git-config-format file from the base. A missing file gives no settings. */
export async function baseSettings({ mirror, base }: GitSource, file: string): Promise<Map<string, string>> {
  const blob = await mirror.resolve(`${base}:${file}`);
  if (blob === null) return new Map();
  const { stdout } = await mirror.git(["config", "--no-includes", "--blob", blob, "--list", "-z"]);
  return new Map(
    nulSeparated(stdout).map((setting) => {
      const [key = "", ...value] = setting.split("\n");
      return [key, value.join("\n")];
    }),
  );
}
