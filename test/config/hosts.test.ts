import { expect, test } from "vitest";
import { loadWith, refusalOf } from "./folder.js";

const AGENT = "agents: { sonnet: { kind: claude } }";
const GITHUB = "github: { token: a-token-for-github }";
const GITEA = "gitea: { url: https://git.example.com, token: a-token-for-gitea }";

const load = (...lines: string[]) => loadWith({ "countersign.yaml": [AGENT, ...lines].join("\n") });

test("with two code hosts, each repo names its own, or none", async () => {
  const repos =
    "repos: { a/b: { host: github }, a/c: { host: gitea }, a/d: { host: none, url: /srv/d.git } }";
  expect((await load(GITHUB, GITEA, repos)).repos).toMatchObject({
    "a/b": { host: "github" },
    "a/c": { host: "gitea" },
    "a/d": { host: "none" },
  });
});

test.each([
  [
    "a/b: {}",
    [GITHUB, GITEA],
    "repos.a/b: Several code hosts are set up. Add `host: github` or `host: gitea`.",
  ],
  ["a/b: { host: github }", [GITHUB, GITEA], "gitea: No Gitea issue can reach a repo."],
  ["a/b: { host: gitea }", [GITHUB], "repos.a/b.host: There is no `gitea` section."],
  ["a/b: { host: linear }", [GITHUB], "repos.a/b.host: Write github, gitea or none."],
  ["a/b: { host: none }", [GITEA], "repos.a/b: There is nowhere to clone this from. Add `url`."],
  ["b: { host: gitea, url: /srv/b.git }", [GITEA], "repos.b: Name it owner/name, as on Gitea."],
])("the repo %s is refused with its fix", async (repo, sections, message) => {
  expect(await refusalOf(load(...sections, `repos: { ${repo} }`))).toContain(message);
});
