import { quoteWord } from "../../common/shell.js";
import { isUsable, separate, shellLine, testCheck } from "./checks.js";
import { type ProjectCommand, readCommands, withInner } from "./commands.js";
import { ProjectFiles } from "./files.js";
import {
  type Detection,
  joinCommands,
  type OwnCommands,
  type Proposal,
  type ProposedCheck,
} from "./proposal.js";
import { pythonDependencyText } from "./python.js";
import { composeServers, proposeServices } from "./services.js";
import { STACK_NAMES, type StackName, STACKS } from "./stacks.js";
import { type CiJob, readCiJobs } from "./workflows.js";

/** One language's project in a repo, with the commands that build and check it. */
interface Subproject {
  stack: StackName | undefined;
  dir: string;
  commands: ProjectCommand[];
  /** The job that tests it, even if by a command that cannot be used here. */
  job?: ReadJob;
  usesUsualTests?: boolean;
}

interface ReadJob extends CiJob {
  commands: ProjectCommand[];
}

const isTest = ({ role }: ProjectCommand): boolean => role === "test";

/** Proposes a repo's commands from its CI workflows, or else from its manifests and Makefile. Nothing is run. */
export function detectProject(root: string, own: OwnCommands = {}): Detection {
  const files = new ProjectFiles(root);
  const { jobs, unreadable } = readCiJobs(files);
  const projects = findSubprojects(
    files,
    jobs.map((job) => ({
      ...job,
      commands: job.steps.flatMap((step) => readCommands(files, step.run, step)),
    })),
  );
  const used = [...new Set(projects.flatMap(({ job }) => job ?? []))];
  const caller = used.length > 0 ? undefined : jobs.find(callsTests);
  const servers =
    used.length > 0 ? used.flatMap(serversOf) : [...(caller?.servers ?? []), ...composeServers(files)];
  const { services, env, addresses, setup, notes } =
    own.checks || own.setup
      ? proposeServices([], {})
      : proposeServices(servers, Object.fromEntries(used.flatMap((job) => variablesOf(files, job))));
  const withAddresses = (line: string): string => [...addresses, line].join(" ");

  const prepared = own.install ? [] : projects.map((project) => prepare(files, project));
  const commands = projects
    .flatMap((project) => project.commands)
    .filter(
      ({ role, words }) =>
        !own.checks || (role === "build" && !/\bdb\b|migrat|alembic/.test(words.join(" "))),
    );
  const builds = commands.filter(({ role }) => role === "build");
  const checks = namedChecks(files, commands, withAddresses);
  const proposal: Proposal = {
    install: joinCommands([
      ...prepared.flatMap(({ install }) => install),
      ...commands.map(({ runner }) => runner?.reporter),
    ]),
    services: Object.keys(services).length > 0 ? services : undefined,
    setup: joinCommands([
      ...setup,
      ...prepared.flatMap((each) => each.setup),
      ...builds.flatMap((build) => inFolder(build.cwd, [withAddresses(shellLine(build, files))])),
    ]),
    env: Object.keys(env).length > 0 ? env : undefined,
    checks,
  };
  const hasTests = commands.some(isTest);
  const unreported = Object.keys(checks).filter((name) => /^test\b/.test(name) && !checks[name]?.junit);
  notes.push(...unreadable.map((file) => `${file} could not be read as a workflow, so it was not used.`));
  if (caller)
    notes.push(
      `${caller.source} calls ${caller.calls}, which is in another repo and was not read. Compare it with these checks and services.`,
    );
  notes.push(...new Set(projects.flatMap(differencesFromCi)));
  if (unreported.length > 0)
    notes.push(
      `No JUnit report is known for ${unreported.join(", ")}, so the audit cannot follow each test there.`,
    );
  if (!hasTests) notes.push("No test command was found.");
  return { proposal, hasTests, notes: own.checks ? servicesLeftOut(servers) : notes };
}

function servicesLeftOut(servers: CiJob["servers"]): string[] {
  return Object.keys(proposeServices(servers, {}).services).map(
    (name) =>
      `With --check, ${name} is not started. If your command needs it, give the repo \`services: { ${name}: ${name} }\` in countersign.yaml.`,
  );
}

/** Whether a job seems to leave the tests to another repo's workflow. */
function callsTests({ calls, servers }: CiJob): boolean {
  return calls !== undefined && (servers.length > 0 || /(?:test|\bci\b)[^/]*$/i.test(calls));
}

/** The service containers of a job, and the servers that its commands set up by hand. */
function serversOf({ servers, commands }: ReadJob): CiJob["servers"] {
  const programs = programsOf(commands);
  const byHand = Object.entries({
    postgres: /^(?:psql|createdb|pg_ctl\w*)$/,
    redis: /^redis-(?:server|cli)$/,
  })
    .filter(([, pattern]) => programs.some((program) => pattern.test(program)))
    .map(([image]) => ({ image, env: {} }));
  return [...servers, ...byHand];
}

function programsOf(commands: ProjectCommand[]): string[] {
  const programs = commands
    .flatMap(withInner)
    .flatMap(({ words }) => words.slice(0, words[0] === "sudo" ? 4 : 1));
  return [...new Set(programs)];
}

/** Says where the proposal does less than the job that tests a project. */
function differencesFromCi({ job, usesUsualTests }: Subproject): string[] {
  if (!job) return [];
  const theirs = job.commands.find(isTest)?.words.slice(0, 3).join(" ");
  const programs = programsOf(job.commands).filter((program) =>
    /^(?:psql|createdb|createuser|docker(?:-compose)?|systemctl|service)$/.test(program),
  );
  const packages = systemPackagesOf(job.commands);
  return [
    usesUsualTests &&
      `${job.source} tests with \`${theirs}\`, which cannot be used as it is. The usual command may test less.`,
    programs.length > 0 &&
      `${job.source} also runs ${programs.join(", ")}, which is left out. See whether the tests need that.`,
    packages.length > 0 &&
      `${job.source} installs ${packages.join(", ")} with apt. If the tests need that, install it on this machine too.`,
  ].filter((note) => typeof note === "string");
}

function systemPackagesOf(commands: ProjectCommand[]): string[] {
  const packages = commands.flatMap(withInner).flatMap(({ words }) => {
    const listed = /^(?:sudo (?:\S+ )*?)?apt(?:-get)? (?:\S+ )*?install (.+)/.exec(words.join(" "))?.[1];
    return listed?.split(" ").filter((word) => !word.startsWith("-")) ?? [];
  });
  return [...new Set(packages)];
}

function findSubprojects(files: ProjectFiles, jobs: ReadJob[]): Subproject[] {
  const projects = new Map<string, Subproject>();
  const projectOf = (stack: StackName | undefined, cwd: string): Subproject => {
    const dir = (stack && STACKS[stack].top(files, cwd)) ?? ".";
    const key = `${stack} ${dir}`;
    const project = projects.get(key) ?? { stack, dir, commands: [] };
    projects.set(key, project);
    return project;
  };
  const usable = (commands: ProjectCommand[]): ProjectCommand[] =>
    commands
      .filter((each) => isUsable(each, files))
      .flatMap(separate)
      .filter((each) => isUsable(each, files));
  const addProjectsIn = (dir: string): void => {
    for (const stack of STACK_NAMES) if (STACKS[stack].top(files, dir) === dir) projectOf(stack, dir);
  };
  addProjectsIn(".");
  if (projects.size === 0)
    for (const dir of files.folders(".", 1))
      if (!/^(?:docs?|examples?|website|tests?|tools|scripts)$/.test(dir)) addProjectsIn(dir);
  // A command of no known language, such as `make test`, belongs to the repo's main project.
  const [main] = projects.values();
  const ownerOf = ({ stack, cwd }: ProjectCommand): Subproject =>
    stack ? projectOf(stack, cwd) : (main ?? projectOf(stack, cwd));

  for (const job of jobs) {
    const commands = usable(job.commands);
    const lastTest = commands.findLastIndex(isTest);
    for (const project of new Set(commands.filter(isTest).map(ownerOf))) {
      if (project.commands.length > 0) continue;
      project.job = job;
      project.commands = commands.filter(
        (each, index) =>
          ownerOf(each) === project &&
          (isTest(each) || (each.role === "build" && index < lastTest && project.stack !== "python")),
      );
    }
    for (const test of job.commands.filter(isTest)) ownerOf(test).job ??= job;
  }

  const ciLinters = jobs
    .flatMap((job) => usable(job.commands))
    .filter((each) => each.role === "lint" && each.stack);
  for (const project of projects.values()) {
    const { stack, dir } = project;
    const usual = project.commands.length > 0 || !stack ? [] : STACKS[stack].usualCommands(files, dir);
    project.usesUsualTests = usual.length > 0;
    const linters = ciLinters.filter((each) => ownerOf(each) === project && isInstalled(files, each, dir));
    project.commands = [
      ...linters,
      ...project.commands,
      ...usable(readCommands(files, usual.join("\n"), { cwd: dir })),
    ];
  }

  if (![...projects.values()].some(({ commands }) => commands.some(isTest))) {
    const target = readCommands(files, "make test; make tests; make check", { cwd: "." }).find(isTest);
    if (target) ownerOf(target).commands.push(...usable([target]));
  }
  // A script or a Makefile in a Python project expects the venv to be active.
  for (const { stack, commands } of projects.values())
    if (stack === "python") for (const command of commands) command.stack ??= stack;
  // A project that can be built with either tool has one suite.
  for (const { stack, dir } of projects.values()) if (stack === "maven") projects.delete(`gradle ${dir}`);
  // Beside a project with tests, a manifest without any is only for tooling or documentation.
  const tested = [...projects.values()].filter(({ commands }) => commands.some(isTest));
  return tested.length > 0 ? tested : [...projects.values()];
}

/** CI often installs a Python linter by hand, in a job of its own. */
function isInstalled(files: ProjectFiles, linter: ProjectCommand, dir: string): boolean {
  if (linter.stack === "node")
    return (
      linter.inPackageScript ||
      linter.inner.length > 0 ||
      files.read(dir, "package.json").includes(linter.name)
    );
  if (linter.inner.length > 0) return false;
  return linter.stack !== "python" || pythonDependencyText(files, dir).includes(linter.name);
}

/** The variables of the job's steps that run tests. */
function variablesOf(files: ProjectFiles, { steps }: CiJob): [string, string][] {
  return steps
    .filter((step) => readCommands(files, step.run, step).some(isTest))
    .flatMap(({ env }) => Object.entries(env));
}

function prepare(
  files: ProjectFiles,
  { stack, dir, job, commands }: Subproject,
): { install: string[]; setup: string[] } {
  if (!stack) return { install: [], setup: [] };
  const ci = (job?.commands ?? [])
    .flatMap(withInner)
    .filter(
      (each) =>
        each.runner?.role === "install" && each.stack === stack && each.cwd === dir && isUsable(each, files),
    )
    .map(({ words }) => words);
  const { install, setup = [] } = STACKS[stack].prepare(files, dir, ci);
  // pytest also runs the tests of a project that does not list it.
  const lacksPytest =
    commands.some(({ name }) => name === "pytest") &&
    !/pytest/.test(install.join() + pythonDependencyText(files, dir));
  if (lacksPytest && install[0]?.startsWith("python3"))
    install.push(".venv/bin/python -m pip install pytest");
  return { install: inFolder(dir, install), setup: inFolder(dir, setup) };
}

function namedChecks(
  files: ProjectFiles,
  commands: ProjectCommand[],
  withAddresses: (line: string) => string,
): Record<string, ProposedCheck> {
  const checks = new Map<string, ProposedCheck>();
  // A linter that another one runs, or that several jobs run with different variables, is proposed once.
  const keyOf = ({ cwd, words }: ProjectCommand): string =>
    `${cwd} ${words.filter((word) => word !== "run").join(" ")}`;
  const linters = commands.filter(({ role }) => role === "lint");
  const seen = new Set(linters.flatMap(({ inner }) => inner.flatMap(withInner)).map(keyOf));
  for (const command of [...linters, ...commands.filter(isTest)]) {
    const { cwd, name: own } = command;
    const plain = isTest(command) ? testCheck(command, files, "report").run : shellLine(command, files);
    const key = isTest(command) ? `${cwd} test ${plain}` : keyOf(command);
    if (seen.has(key)) continue;
    seen.add(key);
    const kind = isTest(command)
      ? "test"
      : own.replace(/^test\W/, "").replace(/^(?:test|setup|check)?$/, "lint");
    const stem = `${kind}-${cwd.split("/").at(-1)}`
      .replace(/[^\w]+/g, "-")
      .replace(/^[^a-z]+|-$/gi, "")
      .slice(0, 60);
    let name = stem;
    for (let count = 2; checks.has(name); count += 1) name = `${stem}-${count}`;
    const folder = cwd === "." ? {} : { cwd };
    if (!isTest(command)) {
      // Without `proof`, a linter whose command says "test" would be taken for the tests.
      checks.set(name, { run: plain, ...folder, ...(/test|spec/i.test(name + plain) && { proof: false }) });
      continue;
    }
    const { run, junit, focus } = testCheck(command, files, `countersign-${name}.xml`);
    const evidence = junit && { junit, ...(focus && { focus: withAddresses(focus) }) };
    checks.set(name, { run: withAddresses(run), ...folder, ...evidence });
  }
  return Object.fromEntries(checks);
}

function inFolder(dir: string, lines: string[]): string[] {
  return dir === "." || lines.length === 0 ? lines : [`(cd ${quoteWord(dir)} && ${lines.join(" && ")})`];
}
