import { setTimeout as sleep } from "node:timers/promises";
import { Command, Option } from "commander";
import { SetupError } from "../src/common/errors.js";
import { LiveConfig } from "../src/config/live.js";
import type { Dispatch } from "../src/dispatch/model/dispatch.js";
import { hasEnded } from "../src/dispatch/model/states.js";
import type { Services } from "../src/engine/services.js";
import { Closers } from "../src/service/closers.js";
import { loadConfig } from "../src/service/config.js";
import { createLog } from "../src/service/log.js";
import { apiTokenOf, startService, withServices } from "../src/service/service.js";
import { nextWrite } from "../src/store/dispatches/pending-writes.js";
import { findDispatch } from "../src/store/dispatches/queries.js";
import { startLocalGitea } from "./gitea.js";
import { createNarrator, type Narrator } from "./narrator.js";
import { type AgentChoice, setStage, type Stage, type Trackers } from "./stage.js";
import { startStandIns } from "./stand-ins.js";
import { STORIES, type Story } from "./stories.js";

interface Options {
  once?: boolean;
  gitea?: boolean;
  agent: AgentChoice;
}

const PATIENCE_MS = { scripted: 2 * 60_000, claude: 30 * 60_000 };

/** Returns whether every issue that the demo assigned ended as it should. */
async function runDemo(
  { once, gitea, agent }: Options,
  closers: Closers,
  interrupted: AbortSignal,
): Promise<boolean> {
  const narrator = createNarrator(interrupted);
  const stage = await setStage(agent, gitea ? startLocalGitea : startStandIns, closers);
  const { trackers } = stage;
  interrupted.throwIfAborted();
  narrator.say(introduction(agent, stage));
  const config = await loadConfig(stage.configFile, process.env);
  const live = new LiveConfig(config);
  const log = createLog(live, "info", narrator.log);
  const service = await startService(live, { role: "all", environment: process.env, log });
  closers.add(() => service.stop());
  await trackers.connect(service.url, narrator);
  stage.slack.onMessage(({ text }) => narrator.quote("ping on Slack", text));

  // A browser sends no fragment to any server, and the page takes it out of the address bar.
  const dashboard = `${service.url}/#token=${encodeURIComponent(await withServices(config, log, apiTokenOf))}`;

  if (trackers.signIn && !once) {
    for (const story of STORIES) await trackers.openIssue(story);
    narrator.say(invitation(trackers.signIn, dashboard));
    await untilAborted(interrupted);
    return true;
  }

  narrator.say(`\nWatch it on the dashboard: ${dashboard}`);
  const results = await withServices(config, log, async (node) => {
    const told: boolean[] = [];
    for (const story of STORIES) {
      const dispatch = await tell(
        story,
        { stage, node, narrator },
        { interrupted, patienceMs: PATIENCE_MS[agent] },
      );
      told.push(endedWell(story, dispatch, agent));
      narrator.say(summaryOf(dispatch) + (told.at(-1) ? "" : " The demo expected otherwise."));
    }
    return told;
  });

  if (!once) {
    narrator.say(farewell(dashboard, stage));
    await untilAborted(interrupted);
  }
  return results.every(Boolean);
}

async function untilAborted(signal: AbortSignal): Promise<void> {
  if (!signal.aborted) await new Promise((resolve) => signal.addEventListener("abort", resolve));
}

/** Assigns the story's issue, and waits until the service has no more to do or say about it. */
async function tell(
  story: Story,
  { stage, node, narrator }: { stage: Stage; node: Services; narrator: Narrator },
  { interrupted, patienceMs }: { interrupted: AbortSignal; patienceMs: number },
): Promise<Dispatch> {
  const issue = await stage.trackers.openIssue(story);
  narrator.say(`\n━━ ${issue.identifier} "${story.title}" is assigned to the bot\n   ${story.body}\n`);
  const pings = stage.slack.messages().length;
  await issue.assign();

  for (const deadline = Date.now() + patienceMs; Date.now() < deadline;) {
    await sleep(100, undefined, { signal: interrupted });
    const dispatch = await findDispatch(node.redis, issue.identifier);
    if (!dispatch || !(hasEnded(dispatch.state) || dispatch.state === "waiting")) continue;
    const pinged = dispatch.state === "done" || stage.slack.messages().length > pings;
    if (pinged && !(await nextWrite(node.redis, dispatch.id))) return dispatch;
  }
  throw new Error(`${issue.identifier} did not settle in time.`);
}

/** A real model may need fewer attempts than the script, or ask about the issue that cannot be done. */
function endedWell({ ending }: Story, { state, attempt }: Dispatch, agent: AgentChoice): boolean {
  if (agent === "claude") return (state === "done") === (ending.state === "done");
  return state === ending.state && attempt === ending.attempt;
}

function summaryOf({ issue, state, attempt, delivery }: Dispatch): string {
  const pullRequest = delivery?.pullRequest ? ` Pull request: ${delivery.pullRequest}` : "";
  return `${issue.identifier} ended ${state} on attempt ${attempt}.${pullRequest}`;
}

function introduction(agent: AgentChoice, { sandboxed, trackers }: Stage): string {
  return [
    "This is the real service, with a real Redis and a real git repository.",
    trackers.introduction,
    agent === "claude"
      ? "The agent is the real Claude Code, and its runs are charged to your key."
      : `The agent is a script, not a model. For a real one: npm start -- ${trackers.signIn ? "--gitea " : ""}--agent claude`,
    ...(sandboxed ? [] : ["Bubblewrap does not work here, so the script runs without a sandbox."]),
  ].join("\n");
}

function invitation(
  { url, username, password, bot }: NonNullable<Trackers["signIn"]>,
  dashboard: string,
): string {
  return `
Open Gitea and sign in:

  ${url}
  Username: ${username}
  Password: ${password}

Open an issue, and choose ${bot} under Assignees. Gitea does not refresh by itself, so reload
the page to see the comments and the pull request. The dashboard is live:

  ${dashboard}

Ctrl-C ends the demo, and removes Gitea with its data.
`;
}

function farewell(dashboard: string, { configFile }: Stage): string {
  return `
The service is still running. This link opens its dashboard, signed in:

  ${dashboard}

In another terminal, try:

  npx countersign list --config ${configFile}
  npx countersign show ENG-1 --config ${configFile}

To assign the bot yourself, in a real Gitea: npm start -- --gitea

Ctrl-C ends the demo and removes its files. The README shows how to connect your own repository.`;
}

const options = new Command("npm start --")
  .option("--once", "assign every issue, and end when they have settled")
  .option("--gitea", "start a real Gitea, where you assign the issues in a browser")
  .addOption(
    new Option("--agent <agent>", "who does the work").choices(["scripted", "claude"]).default("scripted"),
  )
  .exitOverride(({ exitCode }) => process.exit(exitCode === 0 ? 0 : 2))
  .parse()
  .opts<Options>();
const closers = new Closers();
const interruption = new AbortController();
for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => interruption.abort());
try {
  process.exitCode = (await runDemo(options, closers, interruption.signal)) ? 0 : 1;
} catch (error) {
  if (error instanceof SetupError) console.error(error.message);
  else if (!interruption.signal.aborted) throw error;
  process.exitCode = error instanceof SetupError ? 2 : 1;
} finally {
  await closers.close();
}
