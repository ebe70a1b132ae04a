import { type Verb, VERBS } from "../../dispatch/model/events.js";

/** For `help` on an issue, and on the command line. */
export const VERB_HELP: Record<Verb, string> = {
  retry: "Start a new round from the last checkpoint. Any text after it is guidance for the worker",
  stop: "End this run, and keep its work for a later retry or reply. After a pass, keep the pull request from being merged",
  pause: "Pause the work",
  resume: "Continue after a pause",
  approve: "Allow what is waiting for approval. Add `always` to grant a tool for the whole issue",
  publish: "Open a draft pull request of stuck work, marked as not passed",
  merge: "Queue the passed pull request, to be checked on the latest base and merged",
  ack: "Say that you are on it, so that nobody else is pinged",
  reply:
    "Say something to the worker, or answer its question. It turns down a change, plan or tool that waits for approval",
  include: "Let the agents read an outsider's comment: the newest, or the one whose URL follows",
  audit: "Audit a pull request, whoever opened it. For a fork, add the full hash of the commit that you read",
  resend: "Post again any comment that the tracker refused",
  plan: "Have a planner write the steps, or revise those that are left",
  workflow: "Run the workflow whose name follows",
  step: "Followed by retry, skip, block, reopen or reroute, the step's name, and why",
  split: "Turn the plan's steps into sub-issues, and work on them in order",
  abandon: "Give up the plan or workflow, and keep what is finished",
  status: "Say where the work stands",
  help: "List the commands",
};

export function helpText(): string {
  const lines = VERBS.map((verb) => `- \`${verb}\`: ${VERB_HELP[verb]}.`);
  return `Start a comment with \`/countersign\` and one of these. Any other comment that mentions the bot is a reply.\n\n${lines.join("\n")}`;
}
