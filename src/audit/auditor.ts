import { randomUUID } from "node:crypto";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { Agent } from "../agents/agent.js";
import { shortenStart } from "../common/text.js";
import type { AuditReport, Finding } from "../dispatch/audit-report.js";
import { untickedItems } from "../markdown/read.js";
import type { Attachments } from "../work/attachments.js";
import { agentEnv } from "../work/prompt-variables.js";
import { agentError, StageError } from "../work/stage.js";
import { createAuditorCheckout } from "./auditor-checkout.js";
import { type Evidence, evidenceSection, type Facts } from "./auditor-prompt.js";
import type { Bench } from "./bench.js";
import { unifiedDiff } from "./change.js";
import { resolves } from "./evidence.js";
import type { Subject } from "./subject.js";
import { readVerdict } from "./verdict-reader.js";
import { type Verdict, verdictJsonSchema } from "./verdict.js";

const MAX_INLINE_DIFF_LENGTH = 100_000;

type Judgement = Pick<AuditReport, "passed" | "auditors" | "criteria" | "gaps" | "findings">;

/** All must pass, so the first fail ends it. None of them sees what another said. */
export async function askPanel(bench: Bench, subject: Subject, facts: Facts): Promise<Judgement> {
  const attachments = await subject.fetchAttachments?.(join(subject.directory, "attachments"));
  const verdicts: Verdict[] = [];
  for (const [seat, auditor] of subject.auditors.entries()) {
    const directory = join(subject.directory, `auditor-${seat + 1}`);
    verdicts.push(await askAuditor(auditor, bench, { ...subject, directory }, facts, attachments));
    if (!verdicts.at(-1)?.pass) break;
  }
  const last = verdicts.at(-1);
  if (!last) throw new Error("There is no auditor.");

  const findings = facts.findings.map((finding) => withAnswer(finding, last));
  const unjustified = findings.filter(({ justified }) => justified === false);
  const doubts = verdicts
    .slice(0, -1)
    .flatMap(({ criteria }) => criteria.filter(({ status }) => status === "unverifiable"));
  return {
    passed: last.pass,
    auditors: subject.auditors.slice(0, verdicts.length).map(({ name }) => name),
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

/** An auditor that fails, or whose verdict cannot be read, throws: that says nothing about the work. */
async function askAuditor(
  auditor: Agent,
  { config: { templates: prompts } }: Bench,
  subject: Subject,
  facts: Facts,
  attachments: Attachments = { section: "", readable: [] },
): Promise<Verdict> {
  const { repo, base, commit, brief, lastProblem } = subject;
  const auditId = randomUUID();
  const { value: items } = await untickedItems(brief.description);
  const expected = {
    auditId,
    items: items.map((_, index) => index + 1),
    findings: facts.findings.map(({ id }) => id),
    resolves: (citation: string) => resolves(subject, facts, citation),
  };
  const checkout = await createAuditorCheckout(subject, facts.change.files, subject.directory);
  const diff = await placeDiff(
    await unifiedDiff(repo, base, commit),
    join(checkout.path, `change-${randomUUID()}.diff`),
  );
  const variables = { ...brief, worktreePath: checkout.path, gaps: "" };
  const evidence = evidenceSection({ ...facts, auditId, base, commit, diff, items, lastProblem });

  const result = await auditor.run(
    {
      role: "auditor",
      system: prompts.render("audit.system", variables),
      prompt: [prompts.render("audit.task", variables).trim(), attachments.section, evidence]
        .filter(Boolean)
        .join("\n\n"),
      checkout: checkout.path,
      home: checkout.home,
      env: {
        ...agentEnv("auditor", "audit", brief),
        COUNTERSIGN_AUDIT_ID: auditId,
        COUNTERSIGN_FINDINGS: expected.findings.join(","),
        COUNTERSIGN_ITEMS: expected.items.join(","),
      },
      readable: [checkout.objects, ...attachments.readable],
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

async function placeDiff(text: string, file: string): Promise<Evidence["diff"]> {
  if (text.length <= MAX_INLINE_DIFF_LENGTH) return { text };
  await writeFile(file, text);
  return { file };
}
