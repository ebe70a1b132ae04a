import { pino } from "pino";
import { expect, test } from "vitest";
import { git as serviceGit } from "../../../src/git/git.js";
import { diagnoseGitHub } from "../../../src/platforms/github/diagnose.js";
import { git, signal, useGitHub } from "./harness.js";

const setUp = useGitHub();

async function doctor({ github, shared }: Awaited<ReturnType<typeof setUp>>, repo = "acme/api") {
  const config = {
    label: "countersign",
    stateLabels: false,
    writesPerMinute: 60,
    writesPerHour: 450,
    ...github.config,
  };
  const log = pino({ enabled: false });
  const found = await diagnoseGitHub({ config, repos: { [repo]: {} }, shared, log, signal });
  return found.map(({ status, detail, fix }) => `${status}: ${detail} => ${fix}`).join("\n");
}

test("a fine-grained token still reads CI, and doctor says what it cannot do", async () => {
  const world = await setUp({ fineGrained: true });
  expect(await world.tracker.failedChecks("acme/api", "main", signal)).toEqual([]);
  expect(await doctor(world)).toMatch(/warn: The token lacks Checks.*cannot have that.*classic token/);
  expect(await doctor(world, "acme/hidden")).toMatch(/fail: The token cannot see it.*only a collaborator/);
  world.github.renameRepo("maintainer/api");
  expect(await doctor(world, "maintainer/api")).toMatch(/fail: It belongs to maintainer.*classic token/);
});

test("doctor tells an owner who runs the bot how to ask for changes, and names a rename", async () => {
  const world = await setUp({ tokenOwner: "maintainer" });
  world.github.renameRepo("maintainer/api");
  const said = await doctor(world);
  expect(said).toMatch(/warn: The bot uses the owner's account.*mention @maintainer in a review/);
  expect(said).toContain("warn: It is now maintainer/api.");
});

test("a transferred repo keeps its pull request, and its issues their route", async () => {
  const { github, tracker, newNode, open } = await setUp({ auth: "app" });
  const draft = { branch: "countersign/fix", base: "main", title: "Fix", body: "One" };
  await tracker.ensurePullRequest("acme/api", draft, signal);
  github.renameRepo("globex/service");
  await newNode().ensurePullRequest("acme/api", { ...draft, body: "Two" }, signal);
  expect(github.pullRequests()).toMatchObject([{ body: expect.stringContaining("Two") }]);
  const { issue } = await open();
  expect(await tracker.read(issue, null, signal)).toMatchObject({ repos: ["Acme/API"] });
});

test("an App gets a token for a repo's old name, which opens no other repo", async () => {
  const { github, tracker, repo } = await setUp({ auth: "app" });
  github.renameRepo("acme/service");
  const header = `http.extraHeader=Authorization: ${await tracker.gitAuthorization("acme/api", signal)}`;
  const list = (name: string) => git(repo.dir, "-c", header, "ls-remote", `${github.url}/${name}.git`);
  expect(await list("acme/service")).toContain(repo.commit);
  await expect(list("acme/web")).rejects.toThrow("not found");
});

test.each([401, 403])("git waits out a new token's %i", async (as) => {
  const { github, tracker, repo } = await setUp({ auth: "app" });
  const url = `${github.url}/acme/api.git`;
  const remote = { url, authorization: () => tracker.gitAuthorization("acme/api", signal) };
  github.failNext({ on: "git-fetch", as });
  const { stdout } = await serviceGit(["ls-remote", url], { cwd: repo.dir, signal, remote });
  expect(stdout).toContain(await git(repo.path, "rev-parse", "main"));
});
