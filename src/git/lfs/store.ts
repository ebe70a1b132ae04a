import { createHash, randomUUID } from "node:crypto";
import { constants, createReadStream, existsSync } from "node:fs";
import { copyFile, lstat, mkdir, rename, rm } from "node:fs/promises";
import { dirname, join } from "node:path";
import { pipeline } from "node:stream/promises";
import { PermanentError } from "../../common/errors.js";
import { realPath } from "../../sandbox/filesystem/paths.js";
import { baseSettings, type GitSource } from "../checkout/source.js";
import { GitError } from "../git.js";
import { remoteNamedBy } from "../remotes.js";
import { Repository } from "../repository.js";
import type { Pointer } from "./pointers.js";

const OIDS_PER_PUSH = 500;

/** The LFS objects of one mirror. It is a git directory with no HEAD, so git-lfs finds no `.lfsconfig` to obey. */
export class LfsStore extends Repository {
  constructor(private readonly source: GitSource) {
    super(join(source.mirror.path, "lfs.git"), source.mirror.signal);
  }

  fileOf(oid: string): string {
    return objectFile(this.path, oid);
  }

  /** Downloads what is not here yet, and returns the pointers whose objects the server does not have. */
  async fetch(pointers: Pointer[]): Promise<Pointer[]> {
    const missing = (): Pointer[] => pointers.filter(({ oid }) => !existsSync(this.fileOf(oid)));
    const { mirror, remote } = this.source;
    if (remote.clone) for (const { oid } of missing()) await this.copyFrom(remote.clone, oid);
    if (missing().length === 0) return [];
    const entries = new Set(missing().map(({ id }) => `100644 blob ${id}\t${id}\n`));
    const tree = await mirror.line(["mktree"], { input: [...entries].join("") });
    const commit = await mirror.commit(tree, [], "LFS\n");
    try {
      await this.transfer(["fetch", "--include=", "--exclude=", "origin", commit]);
    } catch (error) {
      const absent = /\[404\]|\[410\]|remote missing object/;
      if (!(error instanceof GitError && absent.test(error.message))) throw error;
    }
    return missing();
  }

  async push(oids: string[]): Promise<void> {
    for (let start = 0; start < oids.length; start += OIDS_PER_PUSH) {
      await this.transfer(["push", "--object-id", "origin", ...oids.slice(start, start + OIDS_PER_PUSH)]);
    }
  }

  /** Copies an object from another git directory, if it exists there and matches its hash. */
  async copyFrom(gitDir: string, oid: string): Promise<void> {
    const [from, to] = [objectFile(realPath(gitDir), oid), this.fileOf(oid)];
    if (existsSync(to) || !existsSync(from) || realPath(from) !== from || !(await lstat(from)).isFile())
      return;
    await mkdir(dirname(to), { recursive: true });
    const draft = `${to}.${randomUUID()}`;
    try {
      await copyFile(from, draft, constants.COPYFILE_FICLONE);
      const hash = createHash("sha256");
      await pipeline(createReadStream(draft), hash, { signal: this.signal });
      if (hash.digest("hex") === oid) await rename(draft, to);
    } finally {
      await rm(draft, { force: true });
    }
  }

  private async transfer(args: string[]): Promise<void> {
    const { mirror, remote } = this.source;
    const named = (await baseSettings(this.source, ".lfsconfig")).get("lfs.url");
    const server = named ? remoteNamedBy(remote, named) : remote;
    const config = { "remote.origin.url": remote.url, ...(named && { "lfs.url": server.url }) };
    const env = { GIT_DIR: this.path, GIT_ALTERNATE_OBJECT_DIRECTORIES: join(mirror.path, "objects") };
    await mirror.exclusively("lfs", async () => {
      await mirror.git(["init", "--quiet", "--bare", "--template=", this.path]);
      await this.git(["lfs", ...args], { remote: server, config, env });
    });
  }
}

export async function requireGitLfs(repo: Repository): Promise<void> {
  if ((await repo.git(["lfs", "version"], { expect: [1] })).code === 0) return;
  throw new PermanentError(
    "The repository uses Git LFS, but git-lfs is not installed. Install it (`apt-get install git-lfs`) on each worker node.",
  );
}

function objectFile(gitDir: string, oid: string): string {
  return join(gitDir, "lfs", "objects", oid.slice(0, 2), oid.slice(2, 4), oid);
}
