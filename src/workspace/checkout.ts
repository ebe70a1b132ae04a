import { mkdir } from "node:fs/promises";
import { join } from "node:path";
import { PLAIN_GIT_ENV } from "./git.js";
import { Repository } from "./repository.js";

/** A place for untrusted processes. Once one has run there, the service treats all of it as hostile data. */
export interface Checkout {
  path: string;
  home: string;
  /** The mirror's objects, which the checkout borrows and must be able to read. */
  objects: string;
  commit: string;
}

export interface CheckoutOptions {
  commit: string;
  branch: string;
  /** Pins the base branch, for tools that compare with it. */
  base?: { branch: string; commit: string };
  /** When false, a symbolic link becomes a plain file that names its target. */
  symlinks?: boolean;
}

/** Makes `checkout/` and `home/` in a directory that does not exist yet. */
export async function createCheckout(
  mirror: Repository,
  directory: string,
  { commit, branch, base, symlinks = true }: CheckoutOptions,
): Promise<Checkout> {
  const path = join(directory, "checkout");
  const home = join(directory, "home");
  await mkdir(home, { recursive: true });
  const settings = [
    `user.name=${PLAIN_GIT_ENV.GIT_AUTHOR_NAME}`,
    `user.email=${PLAIN_GIT_ENV.GIT_AUTHOR_EMAIL}`,
    `core.symlinks=${symlinks}`,
  ].flatMap((setting) => ["--config", setting]);
  await mirror.git(["clone", "--quiet", "--shared", "--no-checkout", "--template=", ...settings, ".", path]);
  const clone = new Repository(path, mirror.signal);
  await clone.git(["checkout", "--quiet", "--force", "-B", branch, commit]);
  if (base) {
    const input = ["heads", "remotes/origin"]
      .map((kind) => `update refs/${kind}/${base.branch} ${base.commit}\n`)
      .join("");
    await clone.git(["update-ref", "--stdin"], { input });
  }
  return { path, home, objects: join(mirror.path, "objects"), commit };
}
