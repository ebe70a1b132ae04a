import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { z } from "zod";
import type { Agent } from "../../agents/agent.js";
import { agentEnv, type Attachments } from "../../agents/prompt/brief.js";
import { PromptLimiter } from "../../agents/prompt/limiter.js";
import { mapStrings } from "../../common/map-strings.js";
import { shortenStart } from "../../common/text.js";
import {
  type AuditReport,
  type Criterion,
  criterionSchema,
  type Finding,
} from "../../dispatch/model/audit-report.js";
import { agentError, StageError } from "../../dispatch/stage-error.js";
import type { ReusableCheckout } from "../../git/checkout/reusable.js";
import { unifiedDiff } from "../change/patch.js";
import { cacheEntry, type CacheEntry } from "../checks/cache.js";
import type { AuditDeps } from "../deps.js";
import { redactedByLine } from "../secrets/test-keys.js";
import type { Subject } from "../subject.js";
import { createAuditorCheckout } from "./checkout.js";
import { citationExists } from "./evidence.js";
import { type AuditFacts, evidenceSections } from "./prompt.js";
import { readVerdict } from "./verdict-reader.js";
import { type Verdict, verdictJsonSchema } from "./verdict.js";

type Judgement = Pick<AuditReport, "passed" | "auditors" | "criteria" | "gaps" | "findings">;

/**
 * Asks each auditor in turn, and stops at the first fail. No auditor sees another's verdict. Earlier passes are
 * cached, so that a retry asks only the auditor that gave no verdict.
 */
export async function askPanel(
  deps: AuditDeps,
  subject: Subject,
  facts: AuditFacts,
  checkouts: ReusableCheckout,
): Promise<Judgement> {
  const attachments = await subject.fetchAttachments?.(join(subject.directory, "attachments"));
  const auditors: string[] = [];
  const doubts: Criterion[] = [];
  for (const [index, auditor] of subject.auditors.entries()) {
    auditors.push(auditor.name);
    const isLast = index === subject.auditors.length - 1;
    const pass = cachedPass(deps, subject, facts, auditors);
    let unverifiable = isLast ? null : await pass.get();
    if (!unverifiable) {
      const directory = join(subject.directory, `auditor-${index + 1}`);
      const verdict = await askAuditor(
        auditor,
        deps,
        { ...subject, directory },
        facts,
        checkouts,
        attachments,
      );
      if (isLast || !verdict.pass) return { ...judgementOf(verdict, facts, doubts), auditors };
      unverifiable = verdict.criteria.filter(({ status }) => status === "unverifiable");
      await pass.set(mapStrings(unverifiable, deps.redact));
    }
    doubts.push(...unverifiable);
  }
  throw new Error("There is no auditor.");
}

/** The cached pass of the last of `auditors` for this task and evidence. Its value is the unverifiable criteria. */
function cachedPass(
  deps: AuditDeps,
  subject: Subject,
  facts: AuditFacts,
  auditors: string[],
): CacheEntry<Criterion[]> {
  const { change, checks, proof, findings } = facts;
  const files = change.files.map(({ path, identity }) => [path, identity]);
  const inputs = [auditors, subject.brief, files, checks, proof, findings];
  return cacheEntry(deps, subject, { kind: "panel-pass:1", schema: z.array(criterionSchema), inputs });
}

/** `doubts` are the criteria that earlier auditors could not verify. */
function judgementOf(last: Verdict, facts: AuditFacts, doubts: Criterion[]): Omit<Judgement, "auditors"> {
  const findings = facts.findings.map((finding) => withAnswer(finding, last));
  const unjustified = findings.filter(({ justified }) => justified === false);
  return {
    passed: last.pass,
    criteria: [
      ...last.criteria,
      ...doubts.filter((doubt) => !last.criteria.some(({ criterion }) => criterion === doubt.criterion)),
    ],
    gaps: [
      ...last.gaps,
      ...unjustified.map(({ summary }) => `The auditor found no justification for this: ${summary}`),
    ],
    findings,
  };
}

function withAnswer(finding: Finding, { findings }: Verdict): Finding {
  const answer = findings.find(({ id }) => id === finding.id);
  return answer ? { ...finding, justified: answer.justified, note: answer.note ?? null } : finding;
}

/** Throws if the auditor fails or its verdict cannot be read, since neither is the work's fault. */
async function askAuditor(
  auditor: Agent,
  { config: { templates: prompts } }: AuditDeps,
  subject: Subject,
  facts: AuditFacts,
  checkouts: ReusableCheckout,
  attachments: Attachments = { section: "", readable: [] },
): Promise<Verdict> {
  const { repo, base, commit, brief } = subject;
  const auditId = randomUUID();
  const expected = {
    auditId,
    items: brief.items.value.map((_, index) => index + 1),
    findings: facts.findings.map(({ id }) => id),
    resolves: (citation: string) => citationExists(subject, facts, citation),
  };
  const checkout = await createAuditorCheckout(subject, facts.change.files, checkouts);
  const room = new PromptLimiter(join(subject.directory, "prompt"));
  const diff = await room.diff(redactedByLine(unifiedDiff(repo, base, commit), facts.hideKeys));
  const variables = await room.variables({ ...brief, worktreePath: checkout.path, gaps: "" });
  const evidence = evidenceSections(subject, { ...facts, auditId, diff });

  const result = await auditor.run(
    {
      role: "auditor",
      system: prompts.render("audit.system", variables),
      prompt: await room.prompt([prompts.render("audit.task", variables), attachments.section, ...evidence]),
      checkout: checkout.path,
      home: checkout.home,
      env: {
        ...agentEnv("auditor", "audit", brief),
        COUNTERSIGN_AUDIT_ID: auditId,
        COUNTERSIGN_FINDINGS: expected.findings.join(","),
        COUNTERSIGN_ITEMS: expected.items.join(","),
      },
      readable: [checkout.objects, ...attachments.readable, ...room.readable],
      network: subject.network,
      resultSchema: verdictJsonSchema(),
    },
    repo.signal,
  );
  if (!result.ok) throw agentError("auditor", auditor, result.failure);

  const reading = await readVerdict(result.message, expected);
  if (reading.kind !== "unreadable") return reading.verdict;
  const detail = `The auditor's verdict could not be read. ${reading.problem}`;
  throw new StageError({ fault: "verdict_unreadable", detail, output: shortenStart(result.message, 4000) });
}
