import { z } from "zod";
import type { Issue } from "../../../dispatch/model/issue.js";
import type { State } from "../../../dispatch/model/states.js";
import { WRITE_TTL_MS } from "../../forge/create-once.js";
import { sameName } from "../../forge/names.js";
import { nullOnStatus } from "../../forge/rejections.js";
import type { GitHubContext } from "../context.js";
import { isStateLabel, stateLabelOf } from "../names.js";

const LABELS = "/repos/{owner}/{repo}/issues/{number}/labels";

/** The label only repeats the status, so a failure is logged, and the next status tries again. */
export async function showStateLabel(context: GitHubContext, issue: Issue, state: State): Promise<void> {
  const { config, shared, log } = context;
  const key = `github:state-label:${issue.id}`;
  if (!config.stateLabels || (await shared.get(key)) === state) return;
  await shared.set(key, "changing", WRITE_TTL_MS);
  try {
    await relabel(context, issue, stateLabelOf(state));
    await shared.set(key, state, WRITE_TTL_MS);
  } catch (error) {
    context.signal.throwIfAborted();
    log.warn({ err: error, issue: issue.identifier }, "could not set the state label");
  }
}

/** Changes labels one by one, because replacing the whole set could undo a person's concurrent change. */
async function relabel({ api }: GitHubContext, issue: Issue, wanted: string): Promise<void> {
  const reply = z.array(z.object({ name: z.string() }));
  const labels = await api.call(issue, { route: `POST ${LABELS}`, params: { labels: [wanted] }, reply });
  for (const { name } of labels) {
    if (!isStateLabel(name) || sameName(name, wanted)) continue;
    const request = { route: `DELETE ${LABELS}/{name}`, params: { name }, reply: z.unknown() };
    await nullOnStatus([404], api.call(issue, request));
  }
}
