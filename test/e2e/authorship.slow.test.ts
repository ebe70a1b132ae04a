import { expect, test } from "vitest";
import { GOOD_WORK, passesAudit, startWorld } from "./support/world.js";

const TITLE = "feat(greeting): call people a friend";
const WHY =
  "People found the greeting cold, so it calls each of them a friend, as @maya asked when she fixed #7.";
const done = (fields: object) => `Done.\n${JSON.stringify({ status: "done", ...fields })}`;

test("the worker's words survive a rework, a person's edits survive rounds, and a message can be corrected", async () => {
  const world = await startWorld({ limits: { followUps: 9 } });
  const { remote, github } = world;
  await remote.push({ ".github/Pull_Request_Template.md": "## Why\n\n## Risks\n" });
  const issue = await world.open();
  await issue.assign();
  const first = await world.worker();
  expect(first.prompt).toContain("## Why\n\n## Risks");
  expect(first.prompt).toContain(await remote.git("log", "-1", "--format=%s", "main"));
  first.does({
    ...GOOD_WORK,
    say: done({ title: TITLE, description: `## Why\n\n${WHY}\n\n## Risks\n\nNone.` }),
  });
  expect(await issue.says("Work report")).not.toContain('"status"');
  (await world.auditor()).fails("A note is missing.");
  await issue.says("Audit failed");
  const second = await world.worker();
  expect(second.prompt).toContain(WHY);
  second.does({ shell: "echo x > note.txt; git add .; git commit -qm 'add note'", say: "I added note.txt." });
  const { branch } = await passesAudit(world, issue);
  const log = (format: string) => remote.git("log", `--format=${format}`, `main..${branch}`);
  const view = () => github.pullRequests()[0]!;
  expect(await log("%B")).toBe(
    `${TITLE}\n\nPeople found the greeting cold, so it calls each of them a friend, as @\nmaya asked when she fixed # 7.\n\nIssue: ${issue.identifier}\n`,
  );
  expect(view().title).toBe(TITLE);
  expect(view().body).toMatch(
    /^Closes \S+\n\n## Why\n\nPeople.*`#7`\.\n\n## Risks\n\nNone\.\n\n## Audit passed/,
  );

  const pull = github.pullRequest(view().number);
  const conversation = world.follow(pull.conversation);
  async function round(action: Parameters<typeof first.does>[0]) {
    await world.quiet();
    await pull.review({ body: "Once more." });
    (await world.worker()).does(action);
    return passesAudit(world, issue, conversation);
  }
  await pull.edit({ body: view().body.replace("None.", "None.\n\nShip on Monday.") });
  await round({ shell: "echo y > note.txt; git commit -qam 'Bad subject'", say: "I changed the note." });
  expect(await log("%s")).toBe(`Bad subject\n${TITLE}`);

  await remote.push({ "other.txt": "moved\n" });
  const reworded = await round({
    shell: "git commit -q --amend -m 'docs: reword the note'",
    say: "Reworded.",
  });
  expect(await log("%s")).toMatch(/^(docs: reword the note\n)+feat/);
  expect(await remote.git("rev-parse", branch!)).toBe(reworded.commit);
  await round({ shell: "git commit -q --amend -m 'chore: merge main'", say: "Reworded." });
  expect(await log("%s")).toBe(`chore: merge main\ndocs: reword the note\n${TITLE}`);

  const commits = await log("%H");
  await round({ say: done({ title: "feat: greet warmly" }) });
  expect(await log("%H")).toBe(commits);
  expect(view().title).toBe("feat: greet warmly");

  await world.quiet();
  await remote.push({ "theirs.txt": "mine\n" }, branch!);
  const theirs = await remote.git("rev-parse", branch!);
  await pull.retitle("Mine");
  await round({ shell: "git commit -q --amend -m 'fix: not yours'", say: done({ title: "feat: other" }) });
  expect(await remote.git("rev-parse", branch!)).toBe(theirs);
  expect(view().title).toBe("Mine");
  expect(view().body).toMatch(/## Risks\n\nNone\.\n\nShip on Monday\.\n\n## Audit passed/);
  expect(view().body.match(/^## |The change is/gm)).toHaveLength(4);
});

test("a loss of Redis costs neither the title nor the description", async () => {
  const world = await startWorld({ limits: { sweep: "500ms" }, idle: true });
  const node = await world.start();
  const issue = await world.open();
  await issue.assign();
  (await world.worker()).does({ ...GOOD_WORK, shell: `git commit -qam '${TITLE}'` });
  await passesAudit(world, issue);
  await world.quiet();
  await node.stop();
  await world.store.flushall();
  await world.start();
  await issue.reaches("done");

  await issue.comment("/countersign retry Add a note.");
  const worker = await world.worker();
  expect(worker.prompt).toContain(`${TITLE}\n\n${GOOD_WORK.say}`);
  worker.does({ files: { "note.txt": "x\n" }, say: "I added a note." });
  const { branch } = await passesAudit(world, issue);
  const [pull] = world.github.pullRequests();
  expect(pull!.title).toBe(TITLE);
  expect(pull!.body).toContain(`\n\n${GOOD_WORK.say}\n\n## Audit passed`);
  expect(await world.remote.git("log", "-1", "--format=%s", branch!)).toBe("feat(greeting): added a note");
});
