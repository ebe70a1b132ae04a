import { mkdir } from "node:fs/promises";
import { join } from "node:path";
import { pathMatcher } from "../../common/path-matcher.js";
import type { Checkout } from "../../git/checkout/checkout.js";
import type { ReusableCheckout } from "../../git/checkout/reusable.js";
import { nulSeparated } from "../../git/git.js";
import { Repository } from "../../git/repository.js";
import type { ChangedFile } from "../change/change.js";
import type { Subject } from "../subject.js";
import { INSTRUCTION_FILES } from "./instruction-files.js";

type PathStatus = Pick<ChangedFile, "path" | "status">;

/**
 * A checkout that holds nothing that the change's code wrote. Its instruction files are the base's, and its symbolic
 * links are plain files, so that nothing the worker wrote is loaded as an instruction or leads outside.
 */
export async function createAuditorCheckout(
  subject: Subject,
  files: ChangedFile[],
  checkouts: ReusableCheckout,
): Promise<Checkout> {
  const { repo, commit, base, branch } = subject;
  const checkout = await checkouts.checkOut({ commit, base, branch, symlinks: false, rehash: true });
  await restoreInstructions(new Repository(checkout.path, repo.signal), base, files);
  for (const module of checkout.submodules.filter((one) => one.commit !== one.base)) {
    const inner = new Repository(module.path, repo.signal);
    await restoreInstructions(inner, module.base, await changedBetween(inner, module.base, module.commit));
  }
  // Each auditor of a panel has a home of its own.
  const home = join(subject.directory, "home");
  await mkdir(home, { recursive: true });
  return { ...checkout, home };
}

async function restoreInstructions(untouched: Repository, base: string, files: PathStatus[]): Promise<void> {
  const isInstruction = pathMatcher(INSTRUCTION_FILES);
  const tampered = files.filter(({ path }) => isInstruction(path));
  const fromStdin = ["--pathspec-from-file=-", "--pathspec-file-nul"];

  const added = tampered.filter(({ status }) => status === "added");
  if (added.length > 0)
    await untouched.git(["rm", "--quiet", "--force", ...fromStdin], { input: pathList(added) });
  const altered = tampered.filter(({ status }) => status !== "added");
  if (altered.length > 0) await untouched.git(["checkout", base, ...fromStdin], { input: pathList(altered) });
}

async function changedBetween(repo: Repository, base: string, commit: string): Promise<PathStatus[]> {
  const fields = nulSeparated(
    (await repo.git(["diff-tree", "-r", "-z", "--name-status", base, commit])).stdout,
  );
  return fields.flatMap((path, index): PathStatus[] =>
    index % 2 === 1 ? [{ path, status: fields[index - 1] === "A" ? "added" : "modified" }] : [],
  );
}

function pathList(files: PathStatus[]): string {
  return files.map(({ path }) => `${path}\0`).join("");
}
