import type { Repository } from "../../git/repository.js";
import { blobOf } from "../change/change.js";
import { observationOf } from "../findings/index.js";
import { findTestKeys, readChange } from "../threads/reader.js";
import { testKeySuspicions } from "./test-keys.js";

/** The files in which `publish` would put a new, unapproved private key on the branch. */
export async function unapprovedKeyFiles(
  repo: Repository,
  { base, commit, published }: { base: string; commit: string; published: string | null },
  { known, approvals }: { known: string[]; approvals: string[] },
): Promise<string[]> {
  const change = await readChange(repo, base, commit);
  const files = testKeySuspicions(change, await findTestKeys(change, known))
    .filter((suspicion) => !approvals.includes(observationOf(suspicion).digest))
    .flatMap(({ places }) => places.map(({ file }) => file));
  const paths: string[] = [];
  for (const file of files) {
    if (published === null || (await repo.resolve(`${published}:${file.path}`)) !== blobOf(file))
      paths.push(file.path);
  }
  return paths;
}
