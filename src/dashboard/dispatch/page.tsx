import type { JSX } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { Audits, ConversationReply } from "../../http/dashboard/replies.js";
import type { DispatchDetail } from "../../operator/views.js";
import { Age, Badge, InProgress, NavLink, OutLink, Pending, Problem } from "../components.js";
import { inWords } from "../format.js";
import { type Loaded, useData } from "../hooks/data.js";
import { useDraft } from "../hooks/draft.js";
import type { Live } from "../hooks/live.js";
import { diffLink, dispatchLink, useTitle } from "../hooks/route.js";
import { Blockers } from "./blockers.js";
import { CommandBar, type Controls } from "./commands.js";
import { GradeCallout } from "./grade.js";
import { useCommandSender } from "./sender.js";
import { Facts, Timeline } from "./sidebar.js";
import { AuditsTab } from "./tabs/audits.js";
import { ConversationTab } from "./tabs/conversation.js";
import { DiffTab } from "./tabs/diff.js";
import { StepsTab } from "./tabs/steps.js";
import { TranscriptTab } from "./tabs/transcript.js";

const TABS = ["conversation", "steps", "transcript", "diff", "audits"] as const;

interface Props {
  id: string;
  tab: string | undefined;
  /** Which audit's diff to show, counted from 1. */
  audit: string | null;
  live: Live;
}

interface ArticleProps extends Props {
  path: string;
  dispatch: DispatchDetail;
  conversation: ConversationReply;
  audits: Loaded<Audits>;
  problem: string | null;
  onSent(this: void): void;
}

export function DispatchPage(props: Props): JSX.Element {
  const path = `dispatches/${encodeURIComponent(props.id)}`;
  const [sent, setSent] = useState(0);
  const version = props.live.changes + sent;
  const { data: dispatch, problem } = useData<DispatchDetail>(path, version);
  const thread = useData<ConversationReply>(`${path}/conversation`, version);
  // Audits are large, so they are fetched again only when the history grows, as it does whenever one changes.
  const audits = useData<Audits>(`${path}/audits`, dispatch?.history.at(-1)?.at);
  useTitle(dispatch ? `${dispatch.issue} ${dispatch.title}` : "Dispatch");
  if (!dispatch || !thread.data) return <Pending problem={problem ?? thread.problem} />;
  const loaded = { path, dispatch, conversation: thread.data, audits, problem };
  return <Article {...props} {...loaded} onSent={() => setSent((count) => count + 1)} />;
}

function Article(shown: ArticleProps): JSX.Element {
  const { id, live, path, dispatch, conversation, audits, problem, onSent } = shown;
  const tab = TABS.find((name) => name === shown.tab) ?? "conversation";
  const records = audits.data?.items;
  const audit = records?.[Number(shown.audit) - 1] ?? records?.at(-1);
  // Naming the audit in the URL keeps a newer diff from replacing the one that is being read.
  useEffect(() => {
    if (tab === "diff" && shown.audit === null && records?.length)
      location.replace(diffLink(id, records.length));
  }, [tab, shown.audit, records]);
  const seen = ((tab === "diff" || tab === "audits") && audit?.report.commit) || dispatch.commit;
  const commits = {
    approve: seen,
    merge: seen === dispatch.commit ? (dispatch.merge?.commit ?? seen) : seen,
    publish: seen === dispatch.commit ? conversation.checkpoint : seen,
  };
  const sender = useCommandSender({ path, dispatch, commits, onSent });
  const controls: Controls = { dispatch, conversation, sender, draft: useDraft(id) };

  const counts: Partial<Record<typeof tab, number>> = {
    conversation: conversation.items.length,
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
            {dispatch.running.length > 0 && <InProgress running={dispatch.running} />}
          </p>
          <h1>{dispatch.title}</h1>
        </div>
        <CommandBar {...controls} draftShown={tab === "conversation"} />
      </header>
      <div class="content">
        <Problem>{sender.problem ?? problem}</Problem>
        <Blockers {...controls} />
        {dispatch.grade && dispatch.audit && tab !== "diff" && (
          <GradeCallout report={dispatch.audit}>
            <a href={dispatchLink(id, "diff")}>
              {dispatch.unproven.length > 0 ? "Show these lines" : "Show the change"}
            </a>
          </GradeCallout>
        )}
        <nav class="tabs" aria-label="Parts of the dispatch">
          {TABS.map((name) => (
            <NavLink key={name} to={dispatchLink(id, name)} current={name === tab}>
              {inWords(name)} {Boolean(counts[name]) && <span class="count">{counts[name]}</span>}
            </NavLink>
          ))}
        </nav>
        {tab === "conversation" && <ConversationTab {...controls} />}
        {tab === "steps" && <StepsTab dispatch={dispatch} sender={sender} />}
        {tab === "transcript" && <TranscriptTab path={path} version={live.transcripts} />}
        {(tab === "diff" || tab === "audits") && !records && <Pending problem={audits.problem} />}
        {tab === "diff" && records && <DiffTab id={id} audits={records} audit={audit} />}
        {tab === "audits" && records && <AuditsTab id={id} audits={records} />}
      </div>
      <aside>
        <Facts dispatch={dispatch} />
        <Timeline history={dispatch.history} />
      </aside>
    </article>
  );
}
