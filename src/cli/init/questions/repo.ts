import { z } from "zod";
import { detectProject } from "../../../environment/detect/project.js";
import type { Proposal } from "../../../environment/detect/proposal.js";
import type { Remote } from "../clone.js";
import type { Interview } from "../interview.js";

const repoName = z.string().regex(/^\w[\w.-]*\/(?!\.\.?$)[\w.-]+$/, "Write it like acme/api.");
const command = z.string().min(1, "Write a shell command, or none.");

export function askRepoName(interview: Interview, remote: Remote | null): Promise<string> {
  return interview.text({
    message: "Which repo should the bot work on?",
    flag: "--repo OWNER/NAME",
    given: interview.options.repo,
    fallback: remote?.name ?? undefined,
    schema: repoName,
  });
}

/** `root` is a clone of the repo, if we are in one. */
export async function askCommands(interview: Interview, root: string | null): Promise<Proposal> {
  const { options } = interview;
  const needsDetection = root !== null && (options.setup === undefined || options.check === undefined);
  const detected = needsDetection ? await detectProject(root) : { checks: {} };
  const setup = await interview.text({
    message: "What installs its dependencies?",
    flag: "--setup COMMAND",
    given: options.setup,
    fallback: detected.setup ?? "none",
    schema: command,
  });
  const checks = options.check ? named(options.check) : await askChecks(interview, detected.checks);
  return { setup: setup === "none" ? undefined : setup, checks };
}

async function askChecks(interview: Interview, detected: Proposal["checks"]): Promise<Proposal["checks"]> {
  const question = { flag: "--check COMMAND", given: undefined };
  const lines = Object.entries(detected).map(([name, { run }]) => `  ${name}: ${run}`);
  if (lines.length > 0) {
    interview.say("These checks were found:", ...lines);
    if (await interview.confirm({ ...question, message: "Use them?", fallback: true })) return detected;
  }
  const message = "Which command runs the tests? (none, if there are no tests)";
  return named([await interview.text({ ...question, message, schema: command })]);
}

function named(commands: string[]): Proposal["checks"] {
  const real = commands.filter((run) => run !== "none");
  return Object.fromEntries(
    real.map((run, index) => [real.length > 1 ? `check${index + 1}` : "test", { run }]),
  );
}
