import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { buffer } from "node:stream/consumers";
import { pino } from "pino";
import { inject, onTestFinished } from "vitest";
import { createMemoryState } from "../../../src/cli/doctor/memory-state.js";
import type { Config } from "../../../src/config/schema/settings.js";
import type { Issue } from "../../../src/dispatch/model/issue.js";
import { connectGitea } from "../../../src/platforms/gitea/connect.js";
import { createContextFor } from "../../../src/platforms/gitea/context.js";
import { WEBHOOK_EVENTS } from "../../../src/platforms/gitea/webhooks/events.js";
import type { WebhookRequest } from "../../../src/platforms/tracker.js";
import { until } from "../../e2e/support/until.js";
import type { GiteaIssue } from "../../support/gitea-issue.js";
import { GiteaOrg } from "../../support/gitea-org.js";

export const SECRET = "a-webhook-secret";
export const signal = new AbortController().signal;

export function asIssue({ id, identifier, url }: GiteaIssue): Issue {
  return { tracker: "gitea", id: String(id), identifier, title: "An issue", url };
}

/** The tracker, for one new repo on the real server. */
export async function trackerOnGitea({ isPrivate = false } = {}) {
  const org = await GiteaOrg.create(inject("gitea"));
  const repo = await org.createRepo("api", { "README.md": "Hello\n" }, { isPrivate });
  const config = { url: org.url, token: org.user("bot").token, webhookSecret: SECRET, label: "countersign" };
  const log = pino({ level: "silent" });
  const current = { repos: { [repo.fullName]: {} } } as Config;
  /** Each call starts with empty state, as after the loss of Redis. */
  const connect = () =>
    connectGitea({ config, log, shared: createMemoryState(), currentConfig: () => current }).tracker;
  const tracker = connect();
  const context = createContextFor({ config, log, shared: createMemoryState(), repoNames: () => [] })(signal);

  async function sweep() {
    const payloads: unknown[] = [];
    await tracker.sweep(async (_key, payload) => void payloads.push(payload), signal);
    return Promise.all(payloads.map((payload) => tracker.interpret(payload, signal)));
  }

  async function listen(contentType = "json") {
    const requests: WebhookRequest[] = [];
    const server = createServer((request, response) => {
      void buffer(request).then((body) => {
        requests.push({ headers: request.headers, body });
        response.end();
      });
    });
    await once(server.listen(0, "127.0.0.1"), "listening");
    onTestFinished(() => void server.close());
    const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
    const settings = { url, content_type: contentType, secret: SECRET };
    await repo.api("POST", "/hooks", {
      type: "gitea",
      active: true,
      events: WEBHOOK_EVENTS,
      config: settings,
    });
    /** What the next webhook of this type means. */
    return async (type: string) => {
      const request = await until(`a webhook for ${type}`, () =>
        requests.find(({ headers }) => headers["x-gitea-event-type"] === type),
      );
      requests.splice(requests.indexOf(request), 1);
      const result = await tracker.receive!(request);
      return result.kind === "payload" ? tracker.interpret(result.payload, signal) : result;
    };
  }

  async function addTeam(name: string, units: Record<string, string>, members: string[]) {
    const fields = { name, permission: "read", includes_all_repositories: true, units_map: units };
    const { id } = await org.admin.api<{ id: number }>("POST", `/orgs/${org.name}/teams`, fields);
    const join = (member: string) => org.admin.api("PUT", `/teams/${id}/members/${org.user(member).login}`);
    for (const member of members) await join(member);
    return join;
  }

  return { org, repo, tracker, context, connect, sweep, listen, addTeam };
}
