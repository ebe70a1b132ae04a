import { parseCitation } from "../audit/citation.js";
import { formatDuration } from "../common/duration.js";
import { shorten } from "../common/text.js";
import type { AuditReport, CheckResult, Criterion } from "../dispatch/audit-report.js";
import type { Dispatch } from "../dispatch/dispatch.js";
import { commitLink, folded, paragraphs, type Room } from "./layout.js";
import { codeSpan } from "./safe-text.js";

const CRITERION_MARKS = { met: "✅ met", unmet: "❌ unmet", unverifiable: "👀 not verified" };
const CHECK_MARKS = { passed: "✅", failed: "❌", skipped: "➖" };
const SHOWN_CITATIONS = 5;

export function verdictComment(dispatch: Dispatch, room: Room): string {
  const report = dispatch.audit;
  if (!report) throw new Error(`Dispatch ${dispatch.id} has no verdict to post.`);
  const attempt = `attempt ${dispatch.attempt} of ${dispatch.round.maxAttempts}`;
  return paragraphs(
    `## Audit ${report.passed ? "passed" : "failed"}: ${attempt}`,
    verdictDetails(report, dispatch.target?.webUrl ?? null, room),
    !report.passed && "The worker is trying again with these gaps.",
  );
}

/** The body of a verdict, for the comments and the pull request that carry one. */
export function verdictDetails(report: AuditReport, webUrl: string | null, room: Room): string {
  const { gaps, criteria, checks, auditors, caveats } = report;
  const judge =
    auditors.length > 0 ? `judged by ${auditors.map(codeSpan).join(" and ")}` : "decided without a model";
  const unverified = criteria
    .filter(({ status }) => status === "unverifiable")
    .map(({ criterion }) => criterion);
  return paragraphs(
    `Commit ${commitLink({ webUrl }, report.commit)} on base ${commitLink({ webUrl }, report.base)}, ${judge}.`,
    gaps.length > 0 && `**Gaps**\n\n${room.list(gaps)}`,
    criteria.length > 0 && criteriaTable(criteria, webUrl && `${webUrl}/blob/${report.commit}`, room),
    checks.length > 0 && `**Checks**\n\n${room.rows(checks, (check) => checkLine(check, room))}`,
    failedOutputs(checks, room),
    unverified.length > 0 && `**For a person to check**\n\n${room.list(unverified)}`,
    caveats.length > 0 && `**Limits of this audit**\n\n${room.list(caveats)}`,
  );
}

function failedOutputs(checks: CheckResult[], room: Room): string {
  const failed = checks.filter(({ status, output }) => status === "failed" && output.trim() !== "");
  return room
    .rows(
      failed,
      ({ name, output }) => `${folded(`The end of the output of ${name}`, room.output(output))}\n`,
    )
    .trimEnd();
}

function criteriaTable(criteria: Criterion[], filesUrl: string | null, room: Room): string {
  const rows = room.rows(criteria, ({ criterion, status, evidence, note }) => {
    const citations = evidence.slice(0, SHOWN_CITATIONS).map((text) => citationLink(text, filesUrl));
    const grounds = [citations.join(", "), note && room.inline(note, 400)].filter(Boolean).join(" — ");
    return `| ${room.inline(criterion, 400)} | ${CRITERION_MARKS[status]} | ${grounds} |`;
  });
  return `| Criterion | Result | Evidence |\n| --- | --- | --- |\n${rows}`;
}

function citationLink(text: string, filesUrl: string | null): string {
  const label = codeSpan(shorten(text, 200));
  const citation = parseCitation(text);
  const segments = citation.kind === "file" ? citation.path.split("/") : [];
  if (!filesUrl || citation.kind === "check" || text.length > 200 || segments.includes("..")) return label;
  const { lines } = citation;
  const anchor = lines ? `#L${lines.from}${lines.to > lines.from ? `-L${lines.to}` : ""}` : "";
  return `[${label}](${filesUrl}/${segments.map(encodeSegment).join("/")}${anchor})`;
}

/** Every byte but the plainest is encoded, since brackets would end the link. */
function encodeSegment(segment: string): string {
  return segment.replace(/[^\w.-]+/g, (run) => Buffer.from(run).toString("hex").replace(/../g, "%$&"));
}

function checkLine({ name, status, summary, durationMs }: CheckResult, room: Room): string {
  const outcome = {
    passed: `passed in ${formatDuration(durationMs)}`,
    failed: room.inline(summary),
    skipped: `did not run: ${room.inline(summary)}`,
  };
  return `- ${CHECK_MARKS[status]} ${codeSpan(name)} ${outcome[status]}`;
}
