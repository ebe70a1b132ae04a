import { copyFile, mkdtemp, readdir, readFile, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join, relative } from "node:path";
import { stringify } from "yaml";
import { SetupError } from "../src/common/errors.js";
import { chooseSandbox, NoSandboxError } from "../src/sandbox/backends/choose.js";
import { removeTree } from "../src/sandbox/filesystem/scratch.js";
import type { Closers } from "../src/service/closers.js";
import { startSlack } from "../test/stand-ins/chat/index.js";
import type { Files } from "../test/stand-ins/git-remote.js";
import type { Narrator } from "./narrator.js";
import type { Story } from "./stories.js";

export type AgentChoice = "scripted" | "claude";

/** Where the demo's repo and issues are. */
export interface Trackers {
  /** Their sections of the config. */
  config: object;
  repo: { name: string; config: object };
  /** Says which of them are real. */
  introduction: string;
  /** Sends their webhooks to the service. */
  connect(serviceUrl: string, narrator: Narrator): Promise<void>;
  openIssue(story: Story): Promise<OpenIssue>;
  /** Present if a person can use them in a browser. */
  signIn?: { url: string; username: string; password: string; bot: string };
}

interface OpenIssue {
  identifier: string;
  assign(): Promise<unknown>;
}

/** `dir` is a temporary folder, and `files` are those of the sample repo. */
export type StartTrackers = (setting: { dir: string; files: Files; closers: Closers }) => Promise<Trackers>;

export interface Stage {
  configFile: string;
  sandboxed: boolean;
  trackers: Trackers;
  slack: Awaited<ReturnType<typeof startSlack>>;
}

/** Starts the trackers and a stand-in for Slack, and writes a config that names them into a temporary folder. */
export async function setStage(
  agent: AgentChoice,
  startTrackers: StartTrackers,
  closers: Closers,
): Promise<Stage> {
  const sandboxed = await hasBubblewrap(agent);
  const dir = await mkdtemp(join(tmpdir(), "countersign-demo-"));
  closers.add(() => removeTree(dir));
  const trackers = await startTrackers({
    dir,
    files: await filesIn(join(import.meta.dirname, "shop")),
    closers,
  });
  const slack = await startSlack();
  closers.add(() => slack.stop());

  await copyFile(join(import.meta.dirname, "agent.mjs"), join(dir, "agent.mjs"));
  const scripted = { kind: "command", command: [process.execPath, "./agent.mjs"] };
  const config = {
    server: { port: 0 },
    ...trackers.config,
    repos: {
      [trackers.repo.name]: {
        ...trackers.repo.config,
        checks: {
          test: {
            run: "node --test --test-reporter=junit --test-reporter-destination=report.xml",
            junit: "report.xml",
          },
        },
      },
    },
    agents: { [agent]: agent === "claude" ? { kind: "claude" } : scripted },
    examiner: agent,
    sandbox: sandboxed ? "bubblewrap" : "off",
    notify: [{ kind: "slack", url: slack.url }],
  };
  const configFile = join(dir, "countersign.yaml");
  await writeFile(configFile, stringify(config), { mode: 0o600 });
  return { configFile, sandboxed, trackers, slack };
}

async function filesIn(directory: string): Promise<Files> {
  const files: Files = {};
  for (const entry of await readdir(directory, { recursive: true, withFileTypes: true })) {
    const path = join(entry.parentPath, entry.name);
    if (entry.isFile()) files[relative(directory, path)] = await readFile(path, "utf8");
  }
  return files;
}

/** Only the demo's own script may go without. For a real agent, this throws with the cause and the fix. */
async function hasBubblewrap(agent: AgentChoice): Promise<boolean> {
  try {
    await chooseSandbox("bubblewrap", { hidden: [] });
    return true;
  } catch (error) {
    if (!(error instanceof NoSandboxError)) throw error;
    if (agent === "scripted") return false;
    throw new SetupError(
      `The demo runs a real agent only in bubblewrap.\n${error.detail}\n${error.bubblewrapFix}`,
    );
  }
}
