import type { Issue } from "../../../dispatch/model/issue.js";
import type { IssueDraft } from "../../tracker.js";
import { createOnce } from "../api/create-once.js";
import { unlessMissing } from "../api/errors.js";
import { ownId } from "../api/ids.js";
import { issueOf } from "../webhooks/reduce.js";
import { blockIssue, fileIssue, readFiled, readRelation } from "./operations.js";
import { type FilingContext, placementFor } from "./placement.js";

export async function createIssue(filing: FilingContext, draft: IssueDraft): Promise<Issue> {
  const { api, signal } = filing;
  const id = ownId("issue", draft.key);
  const { issue } = (await unlessMissing(api(readFiled, { id }, signal))) ?? (await file(filing, id, draft));
  for (const blocker of draft.blockedBy ?? []) {
    const relation = ownId("blocks", blocker.id, id);
    await createOnce(
      () => api(blockIssue, { id: relation, blocker: blocker.id, blocked: id }, signal),
      () => api(readRelation, { id: relation }, signal),
    );
  }
  return issueOf(issue);
}

async function file(
  filing: FilingContext,
  id: string,
  draft: IssueDraft,
): Promise<{ issue: Omit<Issue, "tracker"> }> {
  const { api, signal } = filing;
  const { team, project, labels } = await placementFor(filing, draft);
  const input = {
    id,
    title: draft.title,
    description: draft.description,
    parentId: draft.parent?.id,
    teamId: team.id,
    projectId: project?.id ?? null,
    labelIds: [...new Set(labels.map((label) => label.id))],
    assigneeId: null,
  };
  await createOnce(
    () => api(fileIssue, { input }, signal),
    () => api(readFiled, { id }, signal),
  );
  return api(readFiled, { id }, signal);
}
