import type { JSX } from "preact";
import type { DispatchDetail } from "../../engine/views.js";
import type { Audits, Conversation } from "../../http/dashboard/replies.js";
import { useData } from "../data.js";
import { inWords } from "../format.js";
import type { Live } from "../live.js";
import { Age, Badge, NavLink, OutLink, Pending, Problem, Text } from "../parts.js";
import { dispatchLink, useTitle } from "../route.js";
import { AuditsTab } from "./audits.js";
import { CommandBar, useCommander } from "./commands.js";
import { ConversationTab } from "./conversation.js";
import { DiffTab } from "./diff.js";
import { Facts, Timeline } from "./sidebar.js";
import { StepsTab } from "./steps.js";
import { TranscriptTab } from "./transcript.js";

const TABS = ["conversation", "steps", "transcript", "diff", "audits"] as const;

interface Props {
  id: string;
  tab: string | undefined;
  /** Which audit's diff to show, counted from 1. */
  audit: string | null;
  live: Live;
}

export function DispatchPage({ id, tab: asked, audit, live }: Props): JSX.Element {
  const path = `dispatches/${encodeURIComponent(id)}`;
  const commander = useCommander(path);
  const version = live.changes + commander.sent;
  const { data: dispatch, problem } = useData<DispatchDetail>(path, version);
  const talk = useData<Conversation>(`${path}/conversation`, version);
  // Audits are large, and none comes or changes without an entry in the history.
  const audits = useData<Audits>(`${path}/audits`, dispatch?.history.at(-1)?.at);
  useTitle(dispatch ? `${dispatch.issue} ${dispatch.title}` : "Dispatch");
  if (!dispatch || !talk.data) return <Pending problem={problem ?? talk.problem} />;

  const tab = TABS.find((name) => name === asked) ?? "conversation";
  const records = audits.data?.items;
  const counts: Partial<Record<typeof tab, number>> = {
    conversation: talk.data.items.length,
    steps: dispatch.steps.length,
    diff: records?.at(-1)?.diff?.files.length,
    audits: records?.length,
  };

  return (
    <article class="dispatch">
      <header>
        <div>
          <p class="line">
            <Badge of={dispatch.state} />
            <OutLink to={dispatch.url}>{dispatch.issue}</OutLink>
            <span>
              updated <Age of={dispatch.updatedAt} />
            </span>
          </p>
          <h1>{dispatch.title}</h1>
        </div>
        <CommandBar dispatch={dispatch} conversation={talk.data} commander={commander} />
      </header>
      <div class="content">
        <Problem>{commander.problem ?? problem}</Problem>
        <Trouble dispatch={dispatch} advice={talk.data.advice} />
        <nav class="tabs" aria-label="Parts of the dispatch">
          {TABS.map((name) => (
            <NavLink key={name} to={dispatchLink(id, name)} current={name === tab}>
              {inWords(name)} {Boolean(counts[name]) && <span class="count">{counts[name]}</span>}
            </NavLink>
          ))}
        </nav>
        {/* Hidden and not removed, so that a half-written reply outlasts a look at the diff. */}
        <div hidden={tab !== "conversation"}>
          <ConversationTab dispatch={dispatch} conversation={talk.data} commander={commander} />
        </div>
        {tab === "steps" && <StepsTab dispatch={dispatch} commander={commander} />}
        {tab === "transcript" && <TranscriptTab path={path} version={live.transcripts} />}
        {(tab === "diff" || tab === "audits") && !records && <Pending problem={audits.problem} />}
        {tab === "diff" && records && <DiffTab id={id} audits={records} chosen={Number(audit)} />}
        {tab === "audits" && records && <AuditsTab id={id} audits={records} />}
      </div>
      <aside>
        <Facts dispatch={dispatch} />
        <Timeline history={dispatch.history} />
      </aside>
    </article>
  );
}

function Trouble({ dispatch, advice }: { dispatch: DispatchDetail; advice: string | null }): JSX.Element {
  const { state, reason, detail, acknowledged, failedWrites } = dispatch;
  return (
    <>
      {reason && (
        <div class="callout" data-tone={state}>
          <strong>
            {inWords(reason)} {acknowledged && <span class="muted">· acknowledged</span>}
          </strong>
          {detail && <Text>{detail}</Text>}
          {advice && state === "stuck" && (
            <span class="muted">
              <Text>{advice}</Text>
            </span>
          )}
        </div>
      )}
      {failedWrites.length > 0 && (
        <div class="callout" data-tone="failed">
          <strong>Writes that did not reach the issue</strong>
          {failedWrites.map(({ kind, error }, index) => (
            <Text key={index}>{`${inWords(kind)}: ${error}`}</Text>
          ))}
        </div>
      )}
    </>
  );
}
