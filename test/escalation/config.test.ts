import { join } from "node:path";
import { expect, test } from "vitest";
import { loadConfig } from "../../src/service/config.js";
import { folderWith, refusalOf } from "../config/folder.js";

async function load(yaml: string) {
  const dir = await folderWith({ "countersign.yaml": `agents: { a: { kind: claude } }\n${yaml}` });
  return loadConfig(join(dir, "countersign.yaml"), {});
}

test("each kind's credential is a secret", async () => {
  const secrets = ["https://example.com/discord", "1001:the-token", "k".repeat(32)];
  const config = await load(`notify:
  - { kind: discord, url: "${secrets[0]}" }
  - { kind: telegram, token: "${secrets[1]}", chat: -100123 }
  - { kind: pagerduty, routingKey: ${secrets[2]} }`);
  expect(config.secrets).toEqual(secrets);
});

test.each([
  ["notify: [{ kind: slack, url: 'http://a', repos: acme/apu }]", "acme/apu is not under `repos`"],
  ["notify: [{ kind: slack, url: 'http://a', causes: budgit }]", 'Did you mean "budget"?'],
  ["notify: [{ kind: slack, url: 'http://a', mention: '@ana' }]", "Write a member ID"],
  ["notify: [{ kind: pagerduty, routingKey: short }]", "32-character integration key"],
  ["people: { octocat: { discord: octocat } }", "numeric ID"],
])("%s is refused", async (yaml, advice) => {
  expect(await refusalOf(load(yaml))).toContain(advice);
});
