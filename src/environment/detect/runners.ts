// The programs that detection knows: what each is for, and how a test runner writes a report and runs chosen files.
import type { ProjectFiles } from "./files.js";
import type { ProposedCheck } from "./proposal.js";
import type { StackName } from "./stacks.js";

export type CommandRole = "publish" | "install" | "lint" | "build" | "test" | "other";

interface RunnerCall {
  /** The program and its arguments, without the options that choose a report. */
  line: string;
  /** The same, without the test files that it names and without coverage. */
  bare: string;
  report: string;
  files: ProjectFiles;
  cwd: string;
}

export interface Runner {
  /** Is tried on the program's name and its arguments, joined by spaces. */
  match: RegExp;
  role: CommandRole;
  /** Whose install brings the program. */
  stack?: StackName;
  /** The program needs more than the repo's install, or tests only a part, so the stack's usual command is used. */
  isUnfit?: boolean;
  /** Options that the proposed check leaves out. */
  drop?: RegExp;
  /** A command for `install`, which fetches what writes the report. */
  reporter?: string;
  check?: (call: RunnerCall) => ProposedCheck;
}

const JEST_JUNIT = '"$HOME/.jest-junit"';
const GOTESTSUM = '"$HOME/go/bin/gotestsum"';

/** The first row that matches counts. */
export const RUNNERS: Runner[] = [
  {
    match:
      /^(?:semantic-release|release-it|np|goreleaser|twine|vercel|netlify|gh|aws|kubectl|git push|docker push|gem push)(?: |$)|^(?!pytest|vitest|jest|mocha|go |cargo test)\S+(?: \S+)* (?:\S+:)?(?:publish\w*|deploy|release)(?::\S+)?(?: |$)/,
    role: "publish",
  },
  {
    match: /^(?:npm|pnpm|yarn|bun)(?: --?\S+)*(?: (?:ci|i|install)(?: .*)?)?$/,
    role: "install",
    stack: "node",
  },
  { match: /^(?:pip3? install|uv sync|poetry install)\b/, role: "install", stack: "python" },
  {
    match:
      /^(?:go (?:get|mod|install)|cargo (?:fetch|install)|bundle|gem|pipx|rustup|corepack|sudo|apt\S*|brew)\b/,
    role: "install",
  },

  {
    match: /^vitest\b(?! (?:bench|list|init))/,
    role: "test",
    stack: "node",
    drop: / (?:--(?:reporter|outputFile\S*?|shard)[ =]\S+|--watch\S*|--ui|--run|-u|--update|(?<=^vitest )(?:run|watch|dev))(?= |$)/g,
    check({ line, bare, report }) {
      const flags = `--reporter=default --reporter=junit --outputFile.junit=${report}`;
      const once = (command: string): string => `${command.replace("vitest", "vitest run")} ${flags}`;
      return { run: once(line), junit: report, focus: `${once(bare)} --coverage.enabled=false {files}` };
    },
  },
  {
    match: /^(?:jest|(?:react-scripts|craco) test)(?: |$)/,
    role: "test",
    stack: "node",
    drop: / (?:--(?:reporters|shard)[ =]\S+|--watch(?:All)?|-u|--updateSnapshot)(?= |$)/g,
    reporter: `npm install --prefix ${JEST_JUNIT} jest-junit@16`,
    check({ line, bare, report }) {
      const env = `JEST_JUNIT_OUTPUT_FILE=${report} JEST_JUNIT_ADD_FILE_ATTRIBUTE=true`;
      const flags = `--reporters=default --reporters=${JEST_JUNIT}/node_modules/jest-junit`;
      const focus = `${env} ${bare} ${flags} --coverage=false --runTestsByPath {files}`;
      return { run: `${env} ${line} ${flags}`, junit: report, focus };
    },
  },
  {
    match: /^_?mocha(?: |$)/,
    role: "test",
    stack: "node",
    drop: / (?:(?:-R|--reporter|-O|--reporter-options?)[ =]\S+|--bail|-b)(?= |$)/g,
    check: appending((report) => `--reporter=xunit --reporter-option output=${report}`),
  },
  {
    match: /^(?:node|tsx)(?: \S+)* --test(?: |$)/,
    role: "test",
    stack: "node",
    drop: / --test-reporter(?:-destination)?[ =]\S+/g,
    check({ line, bare, report }) {
      const flags = `--test-reporter=spec --test-reporter-destination=stdout --test-reporter=junit --test-reporter-destination=${report}`;
      // Node takes no options after a file's name.
      const reporting = (command: string): string => command.replace(/ --test(?= |$)/, `$& ${flags}`);
      return { run: reporting(line), junit: report, focus: `${reporting(bare)} {files}` };
    },
  },
  {
    match: /^bun test(?: |$)/,
    role: "test",
    stack: "node",
    drop: / --reporter(?:-outfile)?[ =]\S+/g,
    check: appending((report) => `--reporter=junit --reporter-outfile=${report}`),
  },
  { match: /^(?:ava|tap|tape|uvu|jasmine|qunit|borp|lab|ng test)(?: |$)/, role: "test", stack: "node" },
  { match: /^(?:playwright|cypress|karma|wdio) /, role: "test", stack: "node", isUnfit: true },

  {
    match: /^py\.?test(?: |$)/,
    role: "test",
    stack: "python",
    drop: / (?:--junit-?xml[ =]\S+|-x|--exitfirst)(?= |$)/g,
    check({ line, bare, report, files, cwd }) {
      const settings = ["pyproject.toml", "setup.cfg", "tox.ini", "pytest.ini"].map((name) =>
        files.read(cwd, name),
      );
      // A few files would not reach the coverage that the settings demand.
      const noCoverage = /addopts *= *(?:\[[^\]]*|"""[^"]*|.*(?:\n[ \t].*)*)--cov\b/.test(settings.join("\n"))
        ? " --no-cov"
        : "";
      const flag = `--junitxml=${report}`;
      return { run: `${line} ${flag}`, junit: report, focus: `${bare}${noCoverage} ${flag} {files}` };
    },
  },
  {
    match: /^(?:unittest|python3? \S*(?:manage\.py test|runtests\.py))(?: |$)/,
    role: "test",
    stack: "python",
  },
  { match: /^(?:tox|nox|hatch)(?: |$)/, role: "test", stack: "python", isUnfit: true },

  { match: /^go test .*-(?:bench|fuzz|run|c)\b/, role: "test", stack: "go", isUnfit: true },
  {
    match: /^go test\b/,
    role: "test",
    stack: "go",
    drop: / (?:-(?:coverprofile|covermode|coverpkg)[ =]\S+|-v|-json|-failfast)(?= |$)/g,
    reporter: 'GOBIN="$HOME/go/bin" go install gotest.tools/gotestsum@v1.13.0',
    check({ line, bare, report }) {
      const reporting = (command: string): string =>
        command.replace("go test", () => `${GOTESTSUM} --junitfile ${report} --`);
      // Go tests packages, not files.
      const focus = `${reporting(bare)} $(dirname {files} | sort -u | sed 's|^|./|')`;
      return { run: reporting(line), junit: report, focus };
    },
  },
  {
    match:
      /^cargo (?:\+|nextest|hack test|llvm-cov|test .*(?:--(?:doc|lib|bins?|test|benches|no-run|package|target|manifest-path|ignored)|-p|-Z)(?:[ =]|$))/,
    role: "test",
    stack: "cargo",
    isUnfit: true,
  },
  {
    match: /^cargo test\b/,
    role: "test",
    stack: "cargo",
    drop: / (?:--workspace|--all|--no-fail-fast|--verbose)(?= |$)/g,
    check: ({ line }) => ({ run: line.replace("cargo test", "cargo test --workspace --no-fail-fast") }),
  },
  { match: /^mvnw? .*(?:skipTests|test\.skip)(?!=false)/, role: "other" },
  { match: /^mvnw? (?:.* )?(?:-pl|--projects)\b/, role: "test", stack: "maven", isUnfit: true },
  {
    match: /^mvnw? (?:.* )?(?:test|verify|package|install)(?: |$)/,
    role: "test",
    stack: "maven",
    drop: / (?:[a-z][\w.-]*:[\w:.-]+|site)(?= |$)/g,
    check({ line }) {
      const run = line.replace(/ install(?= |$)/, " verify");
      const classes = `"$(printf '%s\\n' {files} | sed 's|.*/||; s|\\..*||' | paste -sd, -)"`;
      const focus = `${run} -Dsurefire.failIfNoSpecifiedTests=false -DfailIfNoTests=false -Dtest=${classes}`;
      return { run, junit: "**/target/*-reports/TEST-*.xml", focus };
    },
  },
  { match: /^gradlew? .*(?:-x|--exclude-task) (?:test|check)\b/, role: "other" },
  {
    match: /^gradlew? (?:.* )?(?:test|check|build|allTests|jvmTest|test\w*UnitTest)(?: |$)/,
    role: "test",
    stack: "gradle",
    drop: / (?:--scan|--no-daemon|--continue)(?= |$)/g,
    check: ({ line }) => ({
      run: `${line} --no-daemon --continue`,
      junit: "**/build/test-results/**/TEST-*.xml",
    }),
  },
  {
    match: /^rspec(?: |$)/,
    role: "test",
    stack: "ruby",
    drop: / (?:--format|-f|--out|-o)[ =]\S+/g,
    check(call) {
      const gems = call.files.read(call.cwd, "Gemfile") + call.files.read(call.cwd, "Gemfile.lock");
      if (!gems.includes("rspec_junit_formatter")) return { run: call.line };
      return appending((report) => `--format progress --format RspecJunitFormatter --out ${report}`)(call);
    },
  },
  { match: /^(?:rake|rails)(?:$| (?:\S+ )*(?:test|spec|default)(?: |$))/, role: "test", stack: "ruby" },
  { match: /^(?:ctest|bats|prove|phpunit|(?:deno|dotnet|mix|swift|meson) test)(?: |$)/, role: "test" },

  { match: /^(?:\S+ )+--(?:fix|write)(?: |$)/, role: "other" },
  { match: /^tsc(?! .*--noEmit)(?: |$)/, role: "build", stack: "node" },
  {
    match: /^(?:eslint|oxlint|biome|prettier|xo|standard|tsc|vue-tsc|tsd|stylelint|knip|publint|attw)(?: |$)/,
    role: "lint",
    stack: "node",
  },
  { match: /^(?:ruff|flake8|mypy|pyright|pylint|black|isort)(?: |$)/, role: "lint", stack: "python" },
  { match: /^go vet\b/, role: "lint", stack: "go" },
  { match: /^cargo (?:clippy|fmt .*--check)/, role: "lint", stack: "cargo" },
  { match: /^(?:rubocop|standardrb)(?: |$)/, role: "lint", stack: "ruby" },
  { match: /^(?:\S*(?:lint|fmt|format)\S*|pre-commit|shellcheck|staticcheck|cppcheck)(?: |$)/, role: "lint" },
  { match: /^(?:(?:rake|rails) db:|prisma (?:generate|migrate|db) |alembic upgrade)/, role: "build" },
  { match: /^(?:cmake|configure|autogen\.sh|autoreconf|meson setup)(?: |$)/, role: "build" },
];

/** For a runner that takes its options and its files in any order. */
function appending(flags: (report: string) => string): (call: RunnerCall) => ProposedCheck {
  return ({ line, bare, report }) => ({
    run: `${line} ${flags(report)}`,
    junit: report,
    focus: `${bare} ${flags(report)} {files}`,
  });
}
