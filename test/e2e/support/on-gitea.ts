import { randomUUID } from "node:crypto";
import { inject } from "vitest";
import type { Files } from "../../stand-ins/git-remote.js";
import { GiteaOrg } from "../../support/gitea-org.js";
import type { GiteaRepo } from "../../support/gitea-repo.js";
import { relayWebhooks } from "../../support/gitea-webhooks.js";
import { type AnyHost, type AnyTracker, readersOf, signatureOf } from "./platform.js";
import type { World } from "./world.js";

/** A new org and repo on the suite's real server. */
export async function onGitea(
  world: World,
  files?: Files,
): Promise<AnyTracker & AnyHost & { remote: GiteaRepo }> {
  const org = await GiteaOrg.create(inject("gitea"));
  const repo = await org.createRepo("api", { "greeting.txt": "hello\n", ...files });
  const relay = await relayWebhooks(world.url);
  world.closers.add(() => relay.stop());
  await relay.watch(repo);
  const bot = org.user("bot");
  const config = { url: org.url, token: bot.token, webhookSecret: relay.secret };

  return {
    name: "gitea",
    config,
    urlKey: "url",
    repo: repo.fullName,
    remote: repo,
    botName: bot.login,
    loginOf: (actor) => org.user(actor).login,
    routeWebhooks: relay.route,
    redeliverAll: () => relay.redeliverAll(),
    settled: relay.settled,
    openIssue: (issue) => repo.openIssue(issue),
    signedHeaders: (body, secret) => ({
      "x-gitea-signature": signatureOf(body, secret),
      "x-hub-signature-256": `sha256=${signatureOf(body, secret)}`,
      "x-gitea-event": "issues",
      "x-gitea-event-type": "issues",
      "x-gitea-delivery": randomUUID(),
    }),
    async letOutsiderAssign() {
      await org.addTeam("triagers", { code: "read" });
      await org.join("triagers", "outsider");
      // With such a team, the bot must be able to see who is in the one that may push.
      await org.join("maintainers", "bot");
    },
    pullRequests: () => repo.pullRequests(),
    pullRequest: (number) => repo.pullRequest(number),
    openPullRequest: (pull) => repo.offerChange(pull),
    protectBase: ({ checks = [], approvals = 0, upToDate = false }) =>
      repo.protect({
        enable_push: true,
        enable_status_check: checks.length > 0,
        status_check_contexts: checks,
        required_approvals: approvals,
        block_on_outdated_branch: upToDate,
      }),
    ...readersOf(repo),
    push: (changes, branch) => repo.push(changes, branch),
    reportCi: (ref, status) => repo.reportCi(ref, status),
    statuses: (commit) => repo.statuses(commit),
  };
}
