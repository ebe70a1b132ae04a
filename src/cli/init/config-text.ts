import { stringify } from "yaml";
import type { Section } from "../../config/init/interview.js";
import type { ChosenPlatform } from "./questions/platforms.js";

interface ConfigSections {
  server: { publicUrl?: string; port?: number };
  platforms: ChosenPlatform[];
  repos: Section;
  agentSetup: { agents: Section; worker: string; auditor: string; examiner: string };
  sandbox: string | undefined;
}

const HEADING = `# Countersign's settings. \`countersign doctor\` checks them, and docs/reference/config.md lists every key.
# \${NAME} comes from the environment, or from the .env beside this file.
`;
const NOTIFY = `# To be pinged when work is stuck:
# notify:
#   - { kind: slack, url: "\${SLACK_URL}" }
`;
const ROLES = `# The worker makes the change. The auditor judges it in a run of its own. The examiner writes tests from the task alone,
# for one more agent run for each version of a task. Without that line there is no exam, and no pass is \`proven\`.`;
const SWEEP = "# With no public URL there are no webhooks, so the sweep alone finds new work, this often.";

export function configText({ server, platforms, repos, agentSetup, sandbox }: ConfigSections): string {
  return [
    HEADING,
    (server.publicUrl ?? server.port) !== undefined && stringify({ server }),
    ...platforms.map(({ name, comment, section }) => commented(`# ${comment}`, { [name]: section })),
    commented(
      "# `install` and `setup` run first. Every check must pass, and a `junit` report lets the audit follow each test.",
      { repos },
    ),
    commented(ROLES, agentSetup),
    !server.publicUrl && platforms.length > 0 && commented(SWEEP, { limits: { sweep: "1m" } }),
    sandbox && stringify({ sandbox }),
    NOTIFY,
  ]
    .filter((part) => typeof part === "string")
    .join("\n");
}

function commented(comment: string, section: Section): string {
  return `${comment}\n${stringify(section, { lineWidth: 0 })}`;
}
