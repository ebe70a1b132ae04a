import { randomUUID } from "node:crypto";
import { type AnyHost, type AnyTracker, readersOf, signatureOf } from "./platform.js";
import type { World } from "./world.js";

/** `repo` must be known to the stand-in, with the world's remote behind it. */
export function onGitHub({ github, remote }: World, repo = "acme/api"): AnyTracker & AnyHost {
  return {
    ...github,
    name: "github",
    urlKey: "apiUrl",
    repo,
    remote,
    loginOf: (actor) => actor,
    openIssue: async (issue) =>
      Object.assign(await github.openIssue({ ...issue, repo }), { attach: github.upload.bind(github) }),
    signedHeaders: (body, secret) => ({
      "x-hub-signature-256": `sha256=${signatureOf(body, secret)}`,
      "x-github-event": "issues",
      "x-github-delivery": randomUUID(),
    }),
    pullRequest: (number) => github.pullRequest(number, repo),
    openPullRequest: (pull) => github.openPullRequest(pull, repo),
    async protectBase({ checks = [], approvals = 0, upToDate = false }) {
      // Being up to date is demanded only together with a check.
      const required = upToDate && checks.length === 0 ? ["countersign/audit"] : checks;
      const statusChecks = {
        required_status_checks: required.map((context) => ({ context })),
        strict_required_status_checks_policy: upToDate,
      };
      const rules = [
        { type: "required_status_checks", parameters: statusChecks },
        { type: "pull_request", parameters: { required_approving_review_count: approvals } },
      ];
      github.branchSettings.rulesets = [{ branches: "main", rules }];
    },
    ...readersOf(remote),
    push: (files, branch) => github.push(files, branch, repo),
    reportCi: (ref, status) => github.reportCi(ref, { ...status, as: "status" }, repo),
  };
}

export function onLinear({ linear }: World): AnyTracker {
  return {
    ...linear,
    name: "linear",
    urlKey: "apiUrl",
    async openIssue(fields) {
      const issue = await linear.openIssue(fields);
      const isOpen = () => !["Done", "Canceled"].includes(issue.state());
      return Object.assign(issue, { attach: linear.upload.bind(linear), isOpen });
    },
    signedHeaders: (body, secret) => ({ "linear-signature": signatureOf(body, secret) }),
  };
}
