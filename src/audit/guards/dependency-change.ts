import { findLines, type Guard, type Hit } from "./guard.js";
import type { FilePart } from "./input.js";
import { lineAt } from "./source-text.js";

const REGISTRY_SETTINGS =
  /(?:^|\/)(?:\.npmrc|\.yarnrc(?:\.yml)?|pip\.(?:conf|ini)|uv\.toml|\.cargo\/config(?:\.toml)?|settings\.xml)$/;
const SOURCE_SETTING =
  /registry|index[-_]url|find-links|replace-with|<(?:mirror|repository|pluginRepository)>|^\s{0,20}replace\b|\bmaven ?[{(]/i;
const ORIGIN = /\b(?:https?|git|ssh):\/\/[^\s/"']{1,200}|\b(?:file|link|github):(?=[\w.])/g;
const USUAL_ORIGIN =
  /\/\/(?:registry\.(?:npmjs\.org|yarnpkg\.com)|pypi\.org|files\.pythonhosted\.org|index\.crates\.io)$/;
const LOCKED_SOURCE = /resol(?:ved|ution)|tarball|\b(?:source|url|registry|git) =/;

/** For each format, the stretches of a manifest that list dependencies. */
const LISTS: [path: RegExp, list: RegExp][] = [
  [/\.json$/, /"(?:\w{0,10}[dD]ependencies|overrides|resolutions)": ?\{[^}]*/g],
  [/\.toml$|Pipfile$/, /^\[[^\n\]]{0,100}(?:dependenc|packages|patch\.|source|index)[^\n]*(?:\n(?!\[).*)*/gm],
  [
    /\.toml$|setup\.py$/,
    /\b(?:dependencies|\w{0,10}requires?) ?= ?\[(?:[^\]"']|"[^"\n]*"|'[^'\n]*'){0,5000}/g,
  ],
  [/setup\.cfg$/, /^\w{0,10}requires? ?=.*(?:\n[ \t].*)*/gm],
  [/\.(?:txt|in)$/, /^[\w-].*/gm],
  [/go\.mod$/, /^(?:require |\t)[\w.-]{1,100}\/.*/gm],
  [/pom\.xml$/, /<(?:dependency|plugin)>[^]{0,600}?<\/(?:dependency|plugin)>/g],
  [/\.gradle(?:\.kts)?$/, /\b(?:\w{0,20}(?:[iI]mplementation|Only)|api|classpath|id)[ (]["'\w].*/g],
];
const ENTRY = /^\s*(?![#[\s])(?!.*[[{]\s*$).*\w/;

export const dependencyChange: Guard = {
  kind: "dependency_change",
  fact: "Dependencies, or the places that they come from, were added or changed",
  find({ parts }) {
    const manifests = parts.filter(({ role }) => role === "manifest");
    const settings = parts.filter(
      ({ role, file }) => role === "manifest" || REGISTRY_SETTINGS.test(file.path),
    );
    const lockfiles = parts.filter(({ role, file }) => role === "lockfile" && file.status !== "deleted");
    return [
      ...manifests.flatMap(dependencies),
      ...settings.flatMap((part) => findLines(part, (text) => SOURCE_SETTING.test(text), "source")),
      ...lockfiles.flatMap(newOrigins),
      ...(manifests.length === 0 ? lockfiles.map(({ file }) => ({ file, note: "no manifest changed" })) : []),
    ];
  },
};

function dependencies(part: FilePart): Hit[] {
  const { file, head, removedLines } = part;
  const listed = new Set<number>();
  for (const [, list] of LISTS.filter(([path]) => path.test(file.path))) {
    for (const { 0: text, index } of head.text.matchAll(list)) {
      const last = lineAt(head, index + text.length - 1);
      for (let line = lineAt(head, index); line <= last; line += 1) listed.add(line);
    }
  }
  // An entry that only gained or lost its comma is not new.
  const bare = (text: string): string => text.trim().replace(/,$/, "");
  const before = new Set(removedLines.map(({ text }) => bare(text)));
  return findLines(
    part,
    (text, line) => listed.has(line) && ENTRY.test(text.slice(0, 300)) && !before.has(bare(text)),
  );
}

function newOrigins(part: FilePart): Hit[] {
  const before = new Set(part.base.text.match(ORIGIN));
  const isNew = (origin: string): boolean => !before.has(origin) && !USUAL_ORIGIN.test(origin);
  const namesNewOrigin = (text: string): boolean =>
    !text.includes("github.com/rust-lang/crates.io-index") && (text.match(ORIGIN) ?? []).some(isNew);
  return findLines(part, (text) => LOCKED_SOURCE.test(text) && namesNewOrigin(text), "source");
}
