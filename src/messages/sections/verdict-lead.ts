import { createHash } from "node:crypto";
import { shortenStart } from "../../common/text.js";
import type { AuditReport } from "../../dispatch/model/audit-report.js";
import type { Unproven } from "../../dispatch/model/evidence.js";
import { counted, gradeOf } from "../../dispatch/model/grade.js";
import { fileUrl, folded, paragraphs, type Room } from "../layout.js";
import { codeSpan } from "../safe-text.js";
import {
  amountToRead,
  describePlace,
  examSentences,
  gradeHeadline,
  knockOutsSentence,
  placesToRead,
  sizeSentence,
} from "./grade.js";

const SHOWN_PLACES = 10;
const SHOWN_MISSING = 6;
const LONGEST_MISSING = 300;
const LONGEST_LINKED_PATH = 300;

/** What a pass opens with: the grade, the size of the change, what to read and what is missing. */
export function verdictLead(report: AuditReport, webUrl: string | null, room: Room): string {
  const grading = gradeOf(report);
  const { knockOuts, exam } = report;
  const size = sizeSentence(report);
  if (grading?.grade === "proven")
    return paragraphs(
      `✅ **${gradeHeadline(report, "proven")}** ${size}`,
      room.list(
        [knockOuts && knockOutsSentence(knockOuts), exam && examSentences(exam)].flatMap(
          (text) => text ?? [],
        ),
      ),
    );

  // A pass that waits for an approval has no grade yet, but whoever approves it needs the same lines.
  const amount = amountToRead(report);
  const headline = grading ? gradeHeadline(report, grading.grade) : amount && `Read ${amount}.`;
  const missing = grading?.missing ?? [];
  return paragraphs(
    `${headline && `👀 **${headline}**`} ${size}`.trim(),
    placeList(report, webUrl, room),
    missing.length > 0 &&
      `**What is missing**\n\n${room.rows(missing, (text) => `- ${room.inline(text, LONGEST_MISSING)}`, SHOWN_MISSING)}`,
  );
}

/** The caveats that the lead does not give in full, so that a verdict says each only once. */
export function caveatsBeyondLead(report: AuditReport): string[] {
  const shown = gradeOf(report)?.missing.slice(0, SHOWN_MISSING) ?? [];
  return report.caveats.filter((caveat) => caveat.length > LONGEST_MISSING || !shown.includes(caveat));
}

function placeList(report: AuditReport, webUrl: string | null, room: Room): string {
  const places = placesToRead(report);
  const rest = places.slice(SHOWN_PLACES);
  function row(place: Unproven): string {
    const { label, why } = describePlace(place, report);
    const text = codeSpan(shortenStart(label, 200));
    const linked = webUrl && place.path.length <= LONGEST_LINKED_PATH;
    return `- ${linked ? `[${text}](${placeUrl(place, report, webUrl)})` : text}: ${why}`;
  }
  return paragraphs(
    room.rows(places.slice(0, SHOWN_PLACES), row),
    rest.length > 0 && folded(`${counted(rest.length, "more place")} to read`, room.rows(rest, row)),
  );
}

/** The commit lacks removed code, so a deleted file links to the base, and a removal to its spot in the diff. */
function placeUrl(place: Unproven, { base, commit, deleted }: AuditReport, webUrl: string): string {
  if (deleted?.includes(place.path)) return fileUrl(webUrl, base, place.path, null);
  if (!place.removal) return fileUrl(webUrl, commit, place.path, place);
  const file = createHash("sha256").update(place.path).digest("hex");
  return `${webUrl}/compare/${base}...${commit}#diff-${file}R${place.from}`;
}
