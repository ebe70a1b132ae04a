import { z } from "zod";
import { shorten } from "../../../common/text.js";
import { hasEnded } from "../../../dispatch/model/states.js";
import type { TrackerWrite } from "../../../dispatch/model/tracker-write.js";
import { printable } from "../../../markdown/code.js";
import { renderOffThread, safeInline } from "../../../messages/safe-text.js";
import type { SharedState } from "../../../store/shared-state.js";
import { parseJson } from "../../bodies.js";
import { ownId } from "../api/ids.js";
import { setSessionLinks, setSessionPlan } from "../api/operations.js";
import type { LinearContext } from "../context.js";
import { loadField, postActivity, saveField, type SessionActivity } from "./activities.js";

const MOST_OPTIONS = 100;
const LONGEST_OPTION = 256;
const MOST_PLAN_ENTRIES = 100;
const LONGEST_PLAN_ENTRY = 10_000;

const linksSchema = z.array(z.object({ label: z.string(), url: z.string() }));
type Link = z.infer<typeof linksSchema>[number];
type StatusWrite = Extract<TrackerWrite, { kind: "status" }>;

/**
 * Posts each status at most once per turn. A prompt begins a new turn. A closed session gets nothing more, such
 * as on a merge, because a second response would add a comment and a thought would reopen it.
 */
export async function showInSession(
  context: LinearContext,
  session: string,
  key: string,
  status: StatusWrite,
): Promise<void> {
  const { shared } = context;
  const activity = await renderOffThread(() => activityFor(status));
  const update = hasEnded(status.state) ? status.state : JSON.stringify(activity);
  const shown = ownId((await loadField(shared, session, "turn")) ?? "", update);
  // Progress is a heartbeat, so it is posted even if unchanged.
  const isProgress = status.activity !== undefined && !hasEnded(status.state) && !status.choices;
  if (!isProgress && shown === (await loadField(shared, session, "shown"))) return;
  await postActivity(context, session, key, activity);
  await saveField(shared, session, "shown", shown);
}

/** Linear clears the plan of a session that fails or goes stale, so each new turn sets it again. */
export async function showPlan(
  { api, shared }: LinearContext,
  session: string,
  status: StatusWrite,
): Promise<void> {
  if (status.state === "stuck") return saveField(shared, session, "plan", "");
  const plan = (status.plan ?? [])
    .map((entry) => ({ ...entry, content: shorten(printable(entry.content).trim(), LONGEST_PLAN_ENTRY) }))
    .filter(({ content }) => content !== "")
    .slice(0, MOST_PLAN_ENTRIES);
  if (plan.length === 0) return;
  const wanted = ownId((await loadField(shared, session, "turn")) ?? "", JSON.stringify(plan));
  if (wanted === (await loadField(shared, session, "plan"))) return;
  await api(setSessionPlan, { id: session, plan });
  await saveField(shared, session, "plan", wanted);
}

/** Sets the whole list, which is safe to repeat. Adding a single URL is not. */
export async function showLinks(
  { api, shared }: LinearContext,
  session: string,
  links: Link[],
): Promise<void> {
  const wanted = JSON.stringify(links);
  if (wanted === JSON.stringify(await shownLinks(shared, session))) return;
  await api(setSessionLinks, { id: session, links });
  await saveField(shared, session, "links", wanted);
}

/** Puts the link first, in place of any with the same label. */
export async function addLink(context: LinearContext, session: string, link: Link): Promise<void> {
  const others = (await shownLinks(context.shared, session)).filter(({ label }) => label !== link.label);
  await showLinks(context, session, [link, ...others]);
}

async function shownLinks(shared: SharedState, session: string): Promise<Link[]> {
  return linksSchema.parse(parseJson((await loadField(shared, session, "links")) ?? "[]"));
}

function activityFor({ state, summary: body, activity, choices }: StatusWrite): SessionActivity {
  if (hasEnded(state)) return { content: { type: state === "stuck" ? "error" : "response", body } };
  if (state === "waiting" && choices)
    return { content: { type: "elicitation", body }, ...selection(choices) };
  const [action, text] = [safeInline(activity?.tool ?? ""), safeInline(activity?.text ?? "")];
  return {
    content: action ? { type: "action", action, parameter: text } : { type: "thought", body: text || body },
  };
}

function selection(choices: string[]): Omit<SessionActivity, "content"> {
  const values = new Set(choices.map((choice) => shorten(printable(choice).trim(), LONGEST_OPTION)));
  values.delete("");
  const options = [...values].slice(0, MOST_OPTIONS).map((value) => ({ value }));
  return options.length > 0 ? { signal: "select", signalMetadata: { options } } : {};
}
