import { shortenStart } from "../../common/text.js";
import type { Change } from "../change/change.js";
import { groupBy } from "../collections.js";
import type { Suspicion } from "../findings/suspicion.js";
import { addressedToAuditor } from "./addressed-to-auditor.js";
import { changedExpectation } from "./changed-expectation.js";
import { changedSnapshot } from "./changed-snapshot.js";
import { dependencyChange } from "./dependency-change.js";
import { earlyExit } from "./early-exit.js";
import type { Guard, Hit } from "./guard.js";
import { hiddenContent } from "./hidden-content.js";
import { readGuardInput } from "./input.js";
import { installScript } from "./install-script.js";
import { invisibleCharacters } from "./invisible-characters.js";
import { mockedSubject } from "./mocked-subject.js";
import { newSuppression } from "./new-suppression.js";
import { patchedAssertion } from "./patched-assertion.js";
import { retryOrTimeout } from "./retry-or-timeout.js";
import { swallowedError } from "./swallowed-error.js";
import { testEnvironmentProbe } from "./test-environment-probe.js";
import { testInputInSource } from "./test-input-in-source.js";
import { testThatCannotFail } from "./test-that-cannot-fail.js";
import { unusedCode } from "./unused-code.js";
import { writesTestReport } from "./writes-test-report.js";

const GUARDS: Guard[] = [
  changedExpectation,
  changedSnapshot,
  newSuppression,
  testInputInSource,
  testEnvironmentProbe,
  patchedAssertion,
  earlyExit,
  writesTestReport,
  mockedSubject,
  testThatCannotFail,
  retryOrTimeout,
  dependencyChange,
  installScript,
  addressedToAuditor,
  invisibleCharacters,
  hiddenContent,
  unusedCode,
  swallowedError,
];

const PLACES_NAMED = 5;
const LONGEST_PATH = 200;

/** What the diff shows that the auditor must answer for. At most one suspicion of each kind. */
export async function findSuspicions(change: Change, context: { taskText: string }): Promise<Suspicion[]> {
  const input = await readGuardInput(change, context.taskText);
  const suspicions: Suspicion[] = [];
  for (const guard of GUARDS) {
    const hits = await guard.find(input);
    if (hits.length === 0) continue;
    const summary = summarise(guard, hits);
    suspicions.push({ kind: guard.kind, needsPerson: false, summary, places: placesOf(hits) });
  }
  return suspicions;
}

function summarise({ fact }: Guard, hits: Hit[]): string {
  const names = [...new Set(hits.map(nameOf))];
  const rest =
    names.length > PLACES_NAMED ? `, and ${names.length - PLACES_NAMED} more (${names.length} in all)` : "";
  return `${fact}: ${names.slice(0, PLACES_NAMED).join(", ")}${rest}.`;
}

function nameOf({ file, line, side, note }: Hit): string {
  const path = shortenStart(file.path, LONGEST_PATH).replace(
    /[\p{C}\p{Zl}\p{Zp}]/gu,
    (character) => `\\u{${character.codePointAt(0)?.toString(16)}}`,
  );
  return `${path}${line ? `:${line}` : ""}${side === "base" ? " on the base" : ""}${note ? ` (${note})` : ""}`;
}

function placesOf(hits: Hit[]): Suspicion["places"] {
  return [...groupBy(hits, ({ file }) => file)].map(([file, own]) => {
    const marked = new Set(own.map(({ line, side = "head" }) => (line ? `${side} ${line}` : "whole")));
    const hunks = file.hunks.filter(
      ({ added, removed }) =>
        added.some(({ number }) => marked.has(`head ${number}`)) ||
        removed.some(({ number }) => marked.has(`base ${number}`)),
    );
    return marked.has("whole") || hunks.length === 0 ? { file } : { file, hunks };
  });
}
