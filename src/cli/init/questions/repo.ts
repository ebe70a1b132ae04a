import { z } from "zod";
import { type Interview, literal } from "../../../config/init/interview.js";
import { detectProject } from "../../../environment/detect/project.js";
import {
  describeChecks,
  type Detection,
  joinCommands,
  type Proposal,
} from "../../../environment/detect/proposal.js";
import type { Remote } from "../../../platforms/platform.js";
import { remoteOf, resolveGitUrl, rootOf } from "../clone.js";
import type { InitOptions } from "../options.js";

const repoName = z.string().regex(/^\w[\w.-]*\/(?!\.\.?$)[\w.-]+$/, "Write it like acme/api.");
const command = z.string().min(1, "Write a shell command, or none.");

/** `root` and `remote` are those of the folder that `init` runs in. `root` is null unless that is a clone of the chosen repo. */
export async function askRepo(
  interview: Interview<InitOptions>,
  cwd: string,
): Promise<{ repo: string; remote: Remote | null; root: string | null }> {
  const root = await rootOf(cwd);
  const remote = root === null ? null : await remoteOf(root);
  const repo = await interview.text({
    message: "Which repo should the bot work on?",
    flag: "--repo OWNER/NAME",
    given: interview.options.repo,
    fallback: remote?.name ?? undefined,
    schema: repoName,
  });
  const isHere = (remote?.name ?? repo).toLowerCase() === repo.toLowerCase();
  return { repo, remote, root: isHere ? root : null };
}

/** `root` is a clone of the repo, if we are in one. */
export async function askCommands(interview: Interview<InitOptions>, root: string | null): Promise<Proposal> {
  const { options } = interview;
  // `--setup` alone stands for the whole preparation, installing included.
  const ownInstall = (options.install ?? options.setup) !== undefined;
  const detect = (checks: boolean): Detection =>
    root === null || (checks && options.setup !== undefined)
      ? { proposal: {}, hasTests: false, notes: [] }
      : detectProject(root, { install: ownInstall, checks });
  const checks = options.check ? named(options.check) : await askChecks(interview, detect(false));
  const { proposal } = detect(checks !== undefined);

  const ask = async (key: "install" | "setup", message: string): Promise<string | undefined> => {
    const fallback = proposal[key] ?? "none";
    const answer = await interview.text({
      message,
      flag: `--${key} COMMAND`,
      given: options[key],
      fallback,
      schema: command,
    });
    return answer === "none" ? undefined : answer;
  };
  const answer = await ask("install", "What installs its dependencies?");
  // The detected checks may need a program that writes their reports, whatever installs the rest.
  const isReplaced = root !== null && !checks && answer !== proposal.install;
  const reporters = isReplaced ? detectProject(root, { install: true }).proposal.install : undefined;
  const install = reporters && answer?.includes(reporters) ? answer : joinCommands([answer, reporters]);
  const setup = await ask("setup", "What must be built or prepared before the checks?");
  return {
    install,
    services: proposal.services,
    setup,
    env: proposal.env,
    checks: checks ?? proposal.checks,
  };
}

/** Undefined if the detected checks are accepted. */
async function askChecks(
  interview: Interview<InitOptions>,
  { proposal, hasTests, notes }: Detection,
): Promise<Proposal["checks"]> {
  const question = { flag: "--check COMMAND", given: undefined };
  if (hasTests) {
    interview.say(
      "These checks were found:",
      ...describeChecks(proposal).map((line) => `  ${line}`),
      ...notes,
    );
    if (await interview.confirm({ ...question, message: "Use them?", fallback: true })) return undefined;
  } else if (notes.length > 0) interview.say(...notes);
  const message = "Which command runs the tests? (none, if there are no tests)";
  // Linters that were found are kept beside the answer.
  const linters = hasTests ? {} : proposal.checks;
  const fallback = Object.keys(linters ?? {}).length > 0 ? "none" : undefined;
  return {
    ...linters,
    ...named([await interview.text({ ...question, message, fallback, schema: command })]),
  };
}

function named(commands: string[]): Proposal["checks"] {
  const real = commands.filter((run) => run !== "none");
  return Object.fromEntries(
    real.map((run, index) => [real.length > 1 ? `check${index + 1}` : "test", { run }]),
  );
}

export async function askCloneUrl(
  interview: Interview<InitOptions>,
  remote: Remote | null,
  cwd: string,
): Promise<string> {
  const url = await interview.text({
    message: "Where is the repo cloned from?",
    flag: "--url URL",
    given: interview.options.url,
    fallback: remote?.url,
    schema: z
      .string()
      .min(1, "Write a git URL or path.")
      .refine(
        (text) => !/^https?:\/\/[^/]*@/i.test(text),
        "Leave the credentials out, and use git's credential helper.",
      ),
  });
  return literal(resolveGitUrl(url, cwd));
}
