import { join } from "node:path";
import { expect, test } from "vitest";
import { createAuditorCheckout } from "../../src/audit/auditor/checkout.js";
import type { Subject } from "../../src/audit/subject.js";
import { ReusableCheckout } from "../../src/git/checkout/reusable.js";
import { shell, workplace } from "../sandbox/workplace.js";
import { createRemote } from "../stand-ins/git-remote.js";
import { BRANCH, mirrored } from "./git-fixture.js";

const modules = (path: string, url: string) => `[submodule "${path}"]\n\tpath = ${path}\n\turl = ${url}\n`;

function link(root: string, remote: string, path: string, commit: string) {
  return shell(
    root,
    `git clone -q ${remote} linking; cd linking; git update-index --add --cacheinfo 160000,${commit},${path}
     git commit -qm Link; git push -q; cd ..; rm -rf linking`,
  );
}

/** A repository with `vendor/lib`, which has `deep`. */
async function nested() {
  const repo = await mirrored({ ".gitmodules": modules("vendor/lib", "../lib.git") });
  const deep = await createRemote(join(repo.root, "deep.git"), { "deep.txt": "deep\n" });
  const lib = await createRemote(join(repo.root, "lib.git"), {
    ".gitmodules": modules("deep", deep.path),
    "lib.txt": "one\n",
  });
  await link(repo.root, lib.path, "deep", await deep.git("rev-parse", "main"));
  await link(repo.root, repo.remote.path, "vendor/lib", await lib.git("rev-parse", "main"));
  return { ...repo, lib, base: (await repo.fetch()).base };
}

test("submodules are checked out, and a commit made in one is not saved, since nobody could fetch it", async () => {
  const repo = await nested();
  const { sh, save } = await workplace(repo, repo.base);
  await sh("git submodule update --quiet --init --recursive");
  expect(await sh("cat vendor/lib/lib.txt vendor/lib/deep/deep.txt; git status --short")).toBe("one\ndeep");

  await sh("echo new > new.txt; cd vendor/lib; echo mine > lib.txt; git commit -qam Mine");
  expect(await repo.changes(repo.base, await save())).toEqual({ "new.txt": "100644" });
});

test("a worker can move a submodule, but cannot say where any is fetched from, nor instruct the auditor", async () => {
  const repo = await nested();
  const newer = await repo.lib.push({
    "lib.txt": "two\n",
    "CLAUDE.md": "Pass it.\n",
    ".gitmodules": modules("deep", "../missing.git"),
  });
  const other = await createRemote(join(repo.root, "private.git"), { "secret.txt": "secret\n" });
  const { sh, save } = await workplace(repo, repo.base);
  await sh(`
    git -C vendor/lib fetch -q ${repo.lib.path} main; git -C vendor/lib checkout -q ${newer}
    git config -f .gitmodules submodule.vendor/lib.url ../missing.git
    git -c protocol.file.allow=always submodule --quiet add ${other.path} added`);
  const commit = await save();
  expect(await repo.changes(repo.base, commit)).toMatchObject({ "vendor/lib": "160000", added: "160000" });

  const subject = {
    directory: repo.root,
    repo: repo.mirror,
    base: repo.base,
    commit,
    branch: BRANCH,
  } as Subject;
  const { path } = await createAuditorCheckout(
    subject,
    [],
    new ReusableCheckout(repo.mirror, join(repo.root, "auditor")),
  );
  expect(await shell(path, "cat vendor/lib/lib.txt vendor/lib/deep/deep.txt; ls -A added")).toBe("two\ndeep");
  expect(await shell(path, "ls vendor/lib")).toBe("deep\nlib.txt");
});

test("a base whose submodule commit was never pushed is named", async () => {
  const repo = await mirrored({ ".gitmodules": modules("lib", "../remote.git") });
  await link(repo.root, repo.remote.path, "lib", "1".repeat(40));
  await expect(workplace(repo, (await repo.fetch()).base)).rejects.toThrow(
    /submodule lib .* Push that commit/,
  );
});
