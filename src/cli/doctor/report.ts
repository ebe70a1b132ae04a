import type { Diagnosis } from "../../common/diagnosis.js";
import { shorten } from "../../common/text.js";
import type { Config } from "../../config/schema/settings.js";
import { PLATFORMS } from "../../platforms/registry.js";
import { type Paint, paintFor } from "../output/colour.js";
import { printable } from "../output/format.js";
import type { Terminal } from "../terminal.js";

const MARKS = {
  ok: ["ok  ", "green"],
  warn: ["warn", "yellow"],
  fail: ["FAIL", "red"],
  skip: ["skip", "dim"],
} as const;
const OUTPUT_LINES = 6;

interface ReportStyle {
  /** The width of the subject column. */
  width: number;
  paint: Paint;
}

/** Lines are printed as they come, so the width is that of the longest subject that this config can have. */
export function styleFor(
  terminal: Pick<Terminal, "stdout" | "environment">,
  { repos, agents, notify }: Pick<Config, "repos" | "agents" | "notify">,
): ReportStyle {
  const subjects = [
    ...PLATFORMS.flatMap(({ title }) => [
      `${title} webhooks`,
      ...Object.keys(repos).map((name) => `${name} on ${title}`),
    ]),
    ...Object.keys(agents).map((name) => `Agent ${name}`),
    ...notify.map(({ kind }) => `Ping ${notify.length} (${kind})`),
  ];
  return { width: Math.max(...subjects.map(({ length }) => length)), paint: paintFor(terminal) };
}

export function formatDiagnosis(
  { subject, status, detail, fix }: Diagnosis,
  { width, paint }: ReportStyle,
): string {
  const [mark, tint] = MARKS[status];
  const text = [printable(detail), ...(fix ? [`${paint("bold", "Fix:")} ${printable(fix)}`] : [])].join("\n");
  const margin = " ".repeat(mark.length + width + 4);
  return `${paint(tint, mark)}  ${subject.padEnd(width)}  ${text.replaceAll("\n", `\n${margin}`)}`;
}

export function summaryOf(checks: Diagnosis[]): string {
  const count = (wanted: Diagnosis["status"]): number =>
    checks.filter(({ status }) => status === wanted).length;
  const warnings = `${count("warn")} ${count("warn") === 1 ? "warning" : "warnings"}`;
  return `${count("ok")} passed, ${count("fail")} failed, ${warnings}, ${count("skip")} skipped.`;
}

/** Adds the last lines that a program printed. */
export function withOutput(detail: string, output: string): string {
  const lines = output.split("\n").filter((line) => line.trim() !== "");
  return [detail, ...lines.slice(-OUTPUT_LINES).map((line) => `| ${shorten(line, 200)}`)].join("\n");
}
