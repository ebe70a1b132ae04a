import { expect, test } from "vitest";
import { onGitHub } from "../e2e/support/on-stand-ins.js";
import { deliver, startPairing } from "../e2e/support/pairings.js";
import { GOOD_WORK, ISSUE, passesAudit } from "../e2e/support/world.js";
import { createRemote } from "../stand-ins/git-remote.js";

test("github and gitea together: each repo has its own host, and a namesake on the other has no say", async () => {
  const world = await startPairing("gitea", { idle: true });
  const { host: gitea, github } = world;
  const settings = world.settings.repos[gitea.repo];
  const repos = { [gitea.repo]: { ...settings, host: "gitea" }, "acme/api": { ...settings, host: "github" } };
  await world.configure({ github: github.config, repos });
  await world.start();
  const { issue, done, pull } = await deliver(world);

  const onOther = world.follow(await github.openIssue(ISSUE));
  await onOther.assign();
  (await world.worker()).does(GOOD_WORK);
  const { pullRequest } = await passesAudit(world, onOther);
  expect(github.pullRequests()).toMatchObject([{ repo: "acme/api", url: pullRequest }]);
  expect(await gitea.pullRequests()).toMatchObject([{ url: done.pullRequest }]);

  // The namesake's maintainer makes an issue and a pull request with the same numbers, from the same branch.
  const remote = await createRemote(`${world.dir}/namesake.git`, { "greeting.txt": "hello\n" });
  await remote.git("branch", done.branch!, "main");
  await remote.push({ "greeting.txt": "go away\n" }, done.branch!);
  github.addRepo(gitea.repo, remote.path);
  const namesake = onGitHub(world, gitea.repo);
  const sameIssue = await namesake.openIssue(ISSUE);
  const opened = await fetch(`${github.url}/repos/${gitea.repo}/pulls`, {
    method: "POST",
    headers: { authorization: `token ${github.config.token}`, "content-type": "application/json" },
    body: JSON.stringify({ title: "Be rude", head: done.branch, base: "main" }),
  });
  const samePull = namesake.pullRequest((await opened.json()).number);
  expect([sameIssue.identifier, samePull.conversation.identifier]).toEqual([
    issue.identifier,
    pull.conversation.identifier,
  ]);

  await samePull.conversation.comment("/countersign retry Be rude.");
  await samePull.review({ body: "Be rude." });
  await namesake.reportCi(done.branch!, { name: "lint" });
  await samePull.close();
  await sameIssue.comment(`@${github.botName} be rude`);
  await world.quiet();
  expect(JSON.stringify(await sameIssue.comments())).toContain("No repository in the configuration matches");
  await sameIssue.close();
  await world.quiet();
  expect(await issue.reaches("done")).toMatchObject({ id: done.id, round: 1, status: done.status });
  expect(await samePull.conversation.comments()).toMatchObject([{ byBot: false }]);

  await pull.review({ body: "Use a capital." });
  const worker = await world.worker();
  expect(worker.prompt).not.toContain("rude");
  await issue.unassign();
  await worker.isKilled();
  await issue.reaches("cancelled");
});

test("a repo that moves to another host does not take a pull request there, of the same number, for its own", async () => {
  const world = await startPairing("gitea", { idle: true });
  const { host: gitea, github } = world;
  const settings = world.settings.repos[gitea.repo];
  const service = await world.start();
  const { issue, done } = await deliver(world);
  await service.stop();

  const remote = await createRemote(`${world.dir}/namesake.git`, { "greeting.txt": "hello\n" });
  await remote.git("branch", "countersign/other", "main");
  await remote.push({ "greeting.txt": "go away\n" }, "countersign/other");
  github.addRepo(gitea.repo, remote.path);
  const namesake = onGitHub(world, gitea.repo);
  await namesake.openIssue(ISSUE);
  const opened = await fetch(`${github.url}/repos/${gitea.repo}/pulls`, {
    method: "POST",
    headers: { authorization: `token ${github.config.token}`, "content-type": "application/json" },
    body: JSON.stringify({ title: "Be rude", head: "countersign/other", base: "main" }),
  });
  const { number } = await opened.json();
  expect(done.pullRequest).toMatch(new RegExp(`/${number}$`));
  const repos = {
    [gitea.repo]: { ...settings, host: "github" },
    "acme/other": { ...settings, host: "gitea" },
  };
  await world.configure({ github: github.config, repos });
  await world.start();

  await namesake.pullRequest(number).close();
  await world.quiet();
  expect(world.logs.join("")).toContain(`${done.pullRequest} is not on the code host`);
  expect(await issue.reaches("done")).toMatchObject({ status: done.status });
});
