import { expect } from "vitest";
import { GOOD_WORK, type World } from "./world.js";

/** Takes an issue with a very long thread to its end. Each agent reads the first comment from the file, itself. */
export async function expectLongThreadIsRead(world: World) {
  const issue = await world.open();
  for (let count = 1; count <= 12; count += 1)
    await issue.comment(`Wish ${count}: ${"warmth ".repeat(5000)}`);
  await issue.assign();

  function readsFirstWish({ prompt }: { prompt: string }) {
    expect(prompt.length).toBeLessThan(60_000);
    expect(prompt).toContain("Wish 12:");
    expect(prompt).not.toContain("Wish 1:");
    return `grep -q '^Wish 1:' ${/Read all of them in (\S+)/.exec(prompt)![1]}`;
  }
  const worker = await world.worker();
  worker.does({ files: GOOD_WORK.files, shell: `${readsFirstWish(worker)} && echo I read the first wish.` });
  expect(await issue.says("Work report")).toContain("I read the first wish.");
  const auditor = await world.auditor();
  auditor.does({ shell: `${readsFirstWish(auditor)} && echo '${auditor.verdict()}'` });
  await issue.says("Audit passed");
  const { commit } = await issue.reaches("done");
  expect(await world.remote.git("diff", "--name-only", "main", commit!)).toBe("greeting.txt");
}
