// A reading of someone else's pull request.
export const HEAD = "a".repeat(40);
const URL = "https://github.com/acme/api/pull/13";
export const PULL = {
  tracker: "github",
  id: "acme/api#13",
  identifier: "acme/api#13",
  title: "Add tax",
  url: URL,
};

export function reading({
  baseBranch = "main",
  automatic = false,
  refusal = null,
  ...pull
}: Record<string, unknown> = {}) {
  const fixed = { number: 13, url: URL, state: "open", head: HEAD, headRef: "refs/pull/13/head" };
  const usual = {
    fromFork: false,
    draft: false,
    taskDigest: "one",
    ownTask: true,
    readAt: 5,
  };
  return {
    pull: { ...fixed, ...usual, ...pull },
    issue: PULL,
    target: { repo: "acme/api", baseBranch, branch: "countersign/pull/13", webUrl: null },
    author: { id: "2", name: "author", mention: "@author" },
    automatic,
    refusal,
  };
}
