import { pathMatcher } from "../../common/path-matcher.js";
import { INSTRUCTION_FILES } from "../auditor/instruction-files.js";
import type { Change } from "../change/change.js";
import type { Suspicion } from "../findings/suspicion.js";

const CI_DEFINITIONS = [
  ".{github,gitea,forgejo}/{workflows,actions}",
  ".{circleci,buildkite,woodpecker,semaphore,teamcity,tekton,azure-pipelines,ci}",
  ".gitlab/ci",
  "**/*.gitlab-ci.{yml,yaml}",
  "{.gitlab-ci,.travis,.drone,.woodpecker,.cirrus,.appveyor,appveyor,bitbucket-pipelines,cloudbuild,buildspec}.{yml,yaml}",
  "**/azure-pipelines*.{yml,yaml}",
  "**/Jenkinsfile{,.*}",
];
const DEFAULTS: [string, string[]][] = [
  ["a CI definition", CI_DEFINITIONS],
  ["a list of code owners", ["{,.github/,.gitlab/,.gitea/,docs/}CODEOWNERS"]],
  ["Countersign's own configuration", ["**/countersign.{yaml,yml}"]],
  ["an instruction or settings file for coding agents", INSTRUCTION_FILES],
];

/** `extra` is a repo's `protect`: globs from its root, of which those that start with `!` are exceptions. */
export function protectedPaths(change: Change, extra: string[]): Suspicion[] {
  const isExempt = pathMatcher(extra.filter((glob) => glob.startsWith("!")).map((glob) => glob.slice(1)));
  const own: [string, string[]] = ["listed under `protect`", extra.filter((glob) => !glob.startsWith("!"))];
  const groups = [...DEFAULTS, own].map(([what, globs]) => ({ what, matches: pathMatcher(globs) }));
  return change.files.flatMap((file) => {
    const group = groups.find(({ matches }) => matches(file.path));
    if (!group || isExempt(file.path)) return [];
    const summary = `${file.path} is ${file.status}. It is protected, being ${group.what}.`;
    return [{ kind: "protected_path", needsPerson: true, summary, places: [{ file }] }];
  });
}
