import { expect, test } from "vitest";
import { shell } from "../sandbox/workplace.js";
import { GOOD_WORK, passesAudit, startWorld } from "./support/world.js";

test("setup and checks find a submodule's files, and the branch keeps its commit", async () => {
  const needsLibrary = "grep library lib/library.txt";
  const world = await startWorld({
    files: { "library.txt": "library\n" },
    repo: { setup: needsLibrary, checks: { test: needsLibrary } },
  });
  // The stand-in serves this one repository as `acme/web` too.
  const pinned = await world.remote.git("rev-parse", "main");
  await world.remote.push({ ".gitmodules": '[submodule "lib"]\n\tpath = lib\n\turl = ../web.git\n' });
  await shell(
    world.dir,
    `git clone -q ${world.remote.path} linking; cd linking
     git update-index --add --cacheinfo 160000,${pinned},lib; git commit -qm Link; git push -q`,
  );

  const issue = await world.open();
  await issue.assign();
  (await world.worker()).does(GOOD_WORK);
  const { branch } = await passesAudit(world, issue);
  expect(await world.remote.git("rev-parse", `${branch}:lib`)).toBe(pinned);
});
