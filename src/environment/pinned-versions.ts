import { lstatSync } from "node:fs";
import { join, posix } from "node:path";
import { legacyHookDecode as decode } from "@exodus/bytes/encoding-lite.js";
import { parse as parseToml, TomlError } from "smol-toml";
import { z } from "zod";
import { shorten } from "../common/text.js";
import type { CheckConfig } from "../config/schema/settings.js";
import { describeEnding, type ProcessResult, succeeded } from "../sandbox/process.js";
import type { RepoCommands } from "./repo-commands.js";

/** What comparing one pinned version with the run's own showed. */
export interface PinResult {
  status: "met" | "unmet" | "unknown";
  /** One sentence. */
  text: string;
}

interface Pin {
  tool: string;
  /** Any one of these versions, ranges or aliases will do. */
  wanted: string[];
}

const MOST_BYTES = 64 * 1024;
/** Go and rustup may download the pinned version when asked for theirs. */
const DEADLINE_MS = 120_000;

/** Each file's reader. Null means that the file cannot be understood. */
const PIN_FILES: Record<string, (text: string) => Pin[] | null> = {
  ".nvmrc": nodePins,
  ".node-version": nodePins,
  ".python-version": (text) =>
    pinOf(
      "python",
      linesOf(text).flatMap((line) => line.split(/(?<=\w)[\s:]+(?=\w)/)),
    ),
  ".tool-versions": (text) =>
    linesOf(text).flatMap((line) => {
      const [name = "", ...wanted] = line.split(/\s+/);
      return pinOf(name.replace(/^nodejs$/, "node").replace(/^golang$/, "go"), wanted);
    }),
  "go.mod": goPins,
  "rust-toolchain": (text) => (/[[=]/.test(text) ? rustPins(text) : pinOf("rust", linesOf(text))),
  "rust-toolchain.toml": rustPins,
};

/** Only these are ever run, whatever a file names. */
const VERSION_COMMANDS = new Map([
  // Tools such as uv put the pinned Python in a virtual environment, and not on the PATH.
  [
    "python",
    "for p in .venv/bin/python venv/bin/python python python3; do command -v $p >/dev/null && exec $p --version; done; exit 127",
  ],
  ["go", "go version"],
  ["rust", "rustc --version"],
  ["java", "java -version"],
  ...["node", "bun", "deno", "pnpm", "yarn", "ruby", "php", "uv", "poetry"].map(
    (tool) => [tool, `${tool} --version`] as const,
  ),
]);

/** The names of Node's long-term releases: 4, 6, 8 and so on. */
const NODE_LTS = "argon boron carbon dubnium erbium fermium gallium hydrogen iron jod krypton".split(" ");

/**
 * Compares the versions that a prepared checkout pins, at its root and down to each check's `cwd`, with those that its
 * commands get. The checkout is untrusted, so its files too are read in the sandbox. With no pin, nothing is run.
 */
export async function checkToolchain(
  checkout: string,
  checks: Pick<CheckConfig, "cwd" | "network">[],
  commands: Pick<RepoCommands, "step">,
): Promise<PinResult[]> {
  const offline = checks.length > 0 && checks.every(({ network }) => network === false);
  const results: PinResult[] = [];
  for (const cwd of new Set([".", ...checks.flatMap((check) => foldersDownTo(check.cwd))])) {
    const run = (command: string): Promise<ProcessResult> =>
      commands.step(command, { cwd, offline, deadlineMs: DEADLINE_MS });
    const answers = new Map<string, ProcessResult>();
    for (const [name, read] of Object.entries(PIN_FILES)) {
      if (!exists(join(checkout, cwd, name))) continue;
      const file = `\`${posix.join(cwd, name)}\``;
      const content = await run(
        `test -f ${name} && test -r ${name} && head -c ${MOST_BYTES} ${name} | base64`,
      );
      const pins = succeeded(content.ending)
        ? read(decode(Buffer.from(content.stdout, "base64")).replace(/\r\n?/g, "\n"))
        : null;
      if (!pins)
        results.push({ status: "unknown", text: `${file} could not be read, so its pin was not checked.` });
      const unknown = (pins ?? []).filter(({ tool }) => !VERSION_COMMANDS.has(tool)).map(({ tool }) => tool);
      if (unknown.length > 0) {
        const text = `${file} pins ${quote(unknown.join(", "))}, which Countersign cannot ask for a version.`;
        results.push({ status: "unknown", text });
      }
      for (const pin of new Map(pins?.map((one) => [one.tool, one])).values()) {
        const command = VERSION_COMMANDS.get(pin.tool);
        if (!command) continue;
        const answer = answers.get(command) ?? (await run(command));
        answers.set(command, answer);
        results.push(judge(file, pin, answer));
      }
    }
  }
  return results;
}

function foldersDownTo(cwd: string): string[] {
  const names = posix.normalize(cwd).split("/").filter(Boolean);
  return names.map((_, index) => names.slice(0, index + 1).join("/"));
}

/** A link counts even if it leads nowhere, so that it is reported as unreadable. */
function exists(path: string): boolean {
  try {
    return lstatSync(path, { throwIfNoEntry: false }) !== undefined;
  } catch {
    // The folder cannot be entered, so no check can run there either, and the check reports that.
    return false;
  }
}

function linesOf(text: string): string[] {
  return text
    .split("\n")
    .map((line) => line.replace(/#.*/, "").trim())
    .filter(Boolean);
}

function pinOf(tool: string, wanted: string[]): Pin[] {
  return wanted.length > 0 ? [{ tool, wanted }] : [];
}

/** nvm allows `key=value` lines beside the version. */
function nodePins(text: string): Pin[] {
  return pinOf(
    "node",
    linesOf(text).filter((line) => !/^[a-z][\w-]*\s*=/i.test(line)),
  );
}

/** The `go` line and the `toolchain` line each give a minimum, so the higher counts. */
function goPins(text: string): Pin[] {
  const lines = text.matchAll(/^[ \t]*(?:go[ \t]+|toolchain[ \t]+go)(\d+(?:\.\d+)*)/gm);
  const bounds = Array.from(lines, ([, least]) => `>=${least}`);
  return pinOf("go", bounds.toSorted(new Intl.Collator("en", { numeric: true }).compare).slice(-1));
}

const rustFileSchema = z.object({
  toolchain: z.object({ channel: z.string().optional(), path: z.string().optional() }),
});

function rustPins(text: string): Pin[] | null {
  try {
    const toolchain = rustFileSchema.safeParse(parseToml(text)).data?.toolchain;
    const wanted = toolchain?.channel ?? toolchain?.path;
    return toolchain ? pinOf("rust", wanted ? [wanted] : []) : null;
  } catch (error) {
    if (error instanceof TomlError) return null;
    throw error;
  }
}

function quote(text: string): string {
  return `\`${shorten(text.replace(/[^ -_a-~]/g, "?"), 100)}\``;
}

function judge(file: string, { tool, wanted }: Pin, { ending, tail }: ProcessResult): PinResult {
  const pins = `${file} pins ${tool} ${quote(wanted.join(" or "))}`;
  if (ending.kind === "exit" && ending.code === 127)
    return { status: "unmet", text: `${pins}, but runs have no ${tool}.` };
  if (!succeeded(ending)) {
    const text = `${pins}, but when asked for its version, ${tool} ${describeEnding(ending)}.`;
    return { status: ending.kind === "exit" ? "unmet" : "unknown", text };
  }
  // The match starts at a line's start, since warnings and download notices name versions too.
  const found = VERSION_LINE.exec(tail)?.[1];
  if (!found) return { status: "unknown", text: `${pins}, but ${tool} did not say which version it is.` };
  const verdicts = wanted.map((one) => satisfies(tool, found, one));
  if (verdicts.includes(true)) return { status: "met", text: `${pins}, and runs have ${found}.` };
  return verdicts.includes(null)
    ? {
        status: "unknown",
        text: `${pins}. Runs have ${found}, and Countersign cannot tell whether that matches.`,
      }
    : { status: "unmet", text: `${pins}, but runs have ${found}.` };
}

const VERSION_LINE =
  /^(?:v|go version go|\w+ version "|Poetry \(version |(?:Python|rustc|deno|ruby|PHP|uv) )?(\d{1,9}(?:\.\d{1,9}){0,3}(?:-nightly|-beta)?)(?![\d/:]|-\d)/m;

/** Null if it cannot be told, as for an alias whose meaning changes with each release. */
function satisfies(tool: string, found: string, pinned: string): boolean | null {
  const wanted = pinned.toLowerCase().replace(/^(["'])(.*)\1$/, "$2");
  if (wanted === "system") return true;
  if (tool === "rust") {
    const [, channel = "stable"] = found.split("-");
    const [, name, date] = /^(stable|beta|nightly)(-\d{4}-\d\d-\d\d)?(?:-|$)/.exec(wanted) ?? [];
    // rustc prints the date of its last commit, which is not the date of its release.
    if (name) return name === channel && (date ? null : true);
    const matches = inRange(found, wanted.replace(/-(?:x86_64|aarch64|i686)-.*/, ""));
    return matches && channel === "stable";
  }
  const lts = tool === "node" ? NODE_LTS.indexOf(wanted.replace(/^lts[/-]/, "")) : -1;
  if (lts >= 0) return inRange(found, String(4 + 2 * lts));
  // Java's versions are pinned with their vendor and build, such as temurin-21.0.2+13.
  if (tool === "java") return inRange(found.replace(/^1\./, ""), wanted.replace(/^[a-z-]+-|\+.*/g, ""));
  return inRange(found, wanted.replace(/^(?:c?python[-@]?|ruby-)(?=\d)/, ""));
}

/** Understands `20`, `v20.1`, `20.x`, `^20.1`, `~20.1`, `>=18 <21`, `>=3.9,<3.13` and `18 || 20`. */
function inRange(found: string, range: string): boolean | null {
  const have = found.split(".").map((part) => Number.parseInt(part, 10));
  const options = range.split("||").map((option) =>
    option
      .trim()
      .split(/(?<=[\dx*])[\s,]+/)
      .map((bound) => meetsBound(have, bound)),
  );
  if (options.flat().includes(null)) return null;
  return options.some((bounds) => bounds.every(Boolean));
}

function meetsBound(have: number[], bound: string): boolean | null {
  const [, operator = "=", version] =
    /^([<>]=?|==?|[~^])? ?v?(\d+(?:\.\d+){0,3})(?:\.[x*]){0,2}$/.exec(bound) ?? [];
  if (!version) return null;
  const differences = version.split(".").map((part, index) => (have[index] ?? 0) - Number(part));
  const order = differences.find((difference) => difference !== 0) ?? 0;
  if (operator === "^" || operator === "~") {
    const fixed = operator === "~" || version.startsWith("0.") ? 2 : 1;
    return order >= 0 && differences.slice(0, fixed).every((difference) => difference === 0);
  }
  return operator.includes(order === 0 ? "=" : order > 0 ? ">" : "<");
}
