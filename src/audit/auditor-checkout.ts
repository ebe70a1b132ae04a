import picomatch from "picomatch";
import { type Checkout, createCheckout } from "../workspace/checkout.js";
import { Repository } from "../workspace/repository.js";
import type { ChangedFile } from "./change.js";
import { INSTRUCTION_FILES } from "./instruction-files.js";
import type { Subject } from "./subject.js";

/**
 * A checkout in which none of the change's code has run. Its instruction files are the base's, and its symbolic
 * links are plain files, so that nothing the worker wrote is loaded as an instruction or leads outside.
 */
export async function createAuditorCheckout(
  subject: Subject,
  files: ChangedFile[],
  directory: string,
): Promise<Checkout> {
  const checkout = await createCheckout(subject.repo, directory, {
    commit: subject.commit,
    branch: subject.branch,
    symlinks: false,
  });
  const isInstruction = picomatch(INSTRUCTION_FILES, { dot: true, nocase: true });
  const tampered = files.filter(({ path }) => isInstruction(path));
  const untouched = new Repository(checkout.path, subject.repo.signal);
  const fromStdin = ["--pathspec-from-file=-", "--pathspec-file-nul"];

  const added = tampered.filter(({ status }) => status === "added");
  if (added.length > 0)
    await untouched.git(["rm", "--quiet", "--force", ...fromStdin], { input: pathList(added) });
  const altered = tampered.filter(({ status }) => status !== "added");
  if (altered.length > 0)
    await untouched.git(["checkout", subject.base, ...fromStdin], { input: pathList(altered) });
  return checkout;
}

function pathList(files: ChangedFile[]): string {
  return files.map(({ path }) => `${path}\0`).join("");
}
