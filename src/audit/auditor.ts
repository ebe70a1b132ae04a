import { randomUUID } from "node:crypto";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { CheckResult } from "../dispatch/audit-report.js";
import { agentEnv } from "../work/prompt-variables.js";
import { agentError, StageError } from "../work/stage.js";
import type { Workshop } from "../work/workshop.js";
import { createAuditorCheckout } from "./auditor-checkout.js";
import { type Evidence, evidenceSection } from "./auditor-prompt.js";
import { type ChangedFile, unifiedDiff } from "./changes.js";
import { resolves } from "./evidence.js";
import type { Subject } from "./subject.js";
import { readVerdict } from "./verdict-reader.js";
import { type Verdict, verdictJsonSchema } from "./verdict.js";

const MAX_INLINE_DIFF_LENGTH = 100_000;

export interface Facts {
  files: ChangedFile[];
  checks: CheckResult[];
  lastProblem: string | null;
}

/** Asks a fresh agent for a verdict. One that fails or cannot be read throws: it says nothing about the work. */
export async function askAuditor(
  { auditor, prompts }: Workshop,
  subject: Subject,
  facts: Facts,
): Promise<Verdict> {
  const auditId = randomUUID();
  const checkout = await createAuditorCheckout(subject, facts.files, join(subject.directory, "auditor"));
  const diff = await placeDiff(
    await unifiedDiff(subject),
    join(checkout.path, `change-${randomUUID()}.diff`),
  );
  const variables = { ...subject.brief, worktreePath: checkout.path, gaps: "" };
  const evidence = evidenceSection({ ...facts, auditId, base: subject.base, commit: subject.commit, diff });

  const result = await auditor.run(
    {
      role: "auditor",
      system: prompts.render("audit.system", variables),
      prompt: `${prompts.render("audit.task", variables).trim()}\n\n${evidence}`,
      checkout: checkout.path,
      home: checkout.home,
      env: {
        ...agentEnv("auditor", "audit", subject.brief),
        COUNTERSIGN_AUDIT_ID: auditId,
        COUNTERSIGN_FINDINGS: "",
      },
      readable: [checkout.objects],
      resultSchema: verdictJsonSchema(),
    },
    subject.repo.signal,
  );
  if (!result.ok) throw agentError("auditor", result.failure);

  const expected = {
    auditId,
    items: [],
    findings: [],
    resolves: (text: string) => resolves(subject, facts, text),
  };
  const reading = await readVerdict(result.message, expected);
  if (reading.kind !== "unreadable") return reading.verdict;
  const detail = `The auditor's verdict could not be read. ${reading.problem}`;
  throw new StageError({ fault: "verdict_unreadable", detail, output: result.message.slice(-4000) });
}

async function placeDiff(text: string, file: string): Promise<Evidence["diff"]> {
  if (text.length <= MAX_INLINE_DIFF_LENGTH) return { text };
  await writeFile(file, text);
  return { file };
}
