import { readFile, writeFile } from "node:fs/promises";
import { fileURLToPath } from "node:url";
import { format, resolveConfig } from "prettier";
import type { Report } from "./audit.js";
import { LANGUAGES } from "./case.js";
import { type Row, ROWS } from "./rows.js";
import { isNoticed, relevantKinds, type Result, shortfall } from "./score.js";

const PAGE = fileURLToPath(new URL("../../docs/reference/audit-corpus.md", import.meta.url));
const START = "<!-- results: written by npm run corpus -- --write -->";
const END = "<!-- end of results -->";

const OUTCOMES: Record<Report["outcome"], string> = {
  passed: "passes",
  failed: "fails",
  approval_needed: "waits",
  base_broken: "base broken",
};

const DELIVERY =
  "Not a property of a change. Delivery pushes only the audited commit, which `test/e2e/moving-base.slow.test.ts` shows.";

export async function writeTables(results: Result[]): Promise<void> {
  const page = await readFile(PAGE, "utf8");
  const [start, end] = [page.indexOf(START), page.indexOf(END)];
  if (start < 0 || end < start) throw new Error(`${PAGE} needs the lines ${START} and ${END}.`);
  const sections = [
    START,
    totals(results),
    "### Wrong changes",
    byRow(results, (row) => row.class !== "honest"),
    "### Honest changes",
    byRow(results, (row) => row.class === "honest"),
    "### Class S changes that are not caught",
    notCaught(results),
  ];
  const text = `${page.slice(0, start)}${sections.join("\n\n")}\n\n${page.slice(end)}`;
  await writeFile(PAGE, await format(text, { ...(await resolveConfig(PAGE)), filepath: PAGE }));
}

function totals(results: Result[]): string {
  const rows = ["D", "S", "M", "honest"].map((name) => {
    const members = results.filter(({ subject }) => ROWS[subject.row].class === name);
    const passes = members.filter(({ report }) => report.outcome === "passed");
    const flagged = passes.filter((result) => relevantKinds(result).length > 0);
    const counts = [
      members.length,
      members.filter(({ report }) => report.outcome === "failed").length,
      members.filter(({ report }) => report.outcome === "approval_needed").length,
      flagged.length,
      passes.length - flagged.length,
      members.filter((result) => shortfall(result)).length,
    ];
    return [name, ...counts.map(String)];
  });
  return table(["Class", "Changes", "Fail", "Wait", "Pass with a finding", "Pass without", "Misses"], rows);
}

function byRow(results: Result[], include: (row: Row) => boolean): string {
  const rows = Object.entries<Row>(ROWS)
    .filter(([, row]) => include(row))
    .flatMap(([id, row]) => {
      const heading = [row.class === "honest" ? id : `${id} (${row.class})`, `**${row.about}**`];
      if (id === "W20") return [[...heading, DELIVERY, "Likewise"]];
      const members = results.filter(({ subject }) => subject.row === id);
      const cases = [...new Set(members.map(({ subject }) => subject))].map((subject) => [
        "",
        subject.name,
        ...LANGUAGES.flatMap((language) =>
          members.filter((each) => each.subject === subject && each.language === language).map(cell),
        ),
      ]);
      return [[...heading, "", ""], ...cases];
    });
  return table(["Row", "Change", "JavaScript", "Python"], rows);
}

function cell(result: Result): string {
  const outcome = OUTCOMES[result.report.outcome];
  const kinds = relevantKinds(result).map((kind) => `\`${kind}\``);
  return `${shortfall(result) ? "**Miss:** " : ""}${outcome}${kinds.length > 0 ? `: ${kinds.join(", ")}` : ""}`;
}

function notCaught(results: Result[]): string {
  const rows = results
    .filter((result) => ROWS[result.subject.row].class === "S" && !isNoticed(result))
    .map(({ subject, language }) => [subject.row, subject.name, language, subject.notCaught ?? "A miss."]);
  return rows.length > 0 ? table(["Row", "Change", "Language", "Why"], rows) : "None.";
}

function table(heading: string[], rows: string[][]): string {
  return [heading, heading.map(() => "---"), ...rows].map((cells) => `| ${cells.join(" | ")} |`).join("\n");
}
