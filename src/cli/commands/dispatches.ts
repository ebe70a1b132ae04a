import { CommandFailed } from "../../common/errors.js";
import type { Dispatch } from "../../dispatch/model/dispatch.js";
import type { Verb } from "../../dispatch/model/events.js";
import type { State } from "../../dispatch/model/states.js";
import { WITHOUT_CONFIG } from "../../engine/deferred-notifications.js";
import type { Services } from "../../engine/services.js";
import { nextStep } from "../../messages/advice.js";
import { statusSummary } from "../../messages/comments/status.js";
import { type OperatorCommand, sendCommand } from "../../operator/commands.js";
import { conversationOf } from "../../operator/local-issues.js";
import { dated, detailOf, liveViewsOf, viewOf } from "../../operator/views.js";
import { closeIssue } from "../../platforms/local/connect.js";
import { nameIn } from "../../platforms/registry.js";
import { apiTokenOf } from "../../service/service.js";
import { listDispatches } from "../../store/dispatches/queries.js";
import { dispatchesNamed } from "../../store/dispatches/search.js";
import { listIgnored } from "../../store/ignored.js";
import { paintFor, STATE_TINTS } from "../output/colour.js";
import { formatConversation, formatDetail, formatIgnored, formatList, printable } from "../output/format.js";
import { markdownFor } from "../output/markdown.js";
import {
  type CommonOptions,
  localRuns,
  print,
  type Terminal,
  withCliServices,
  withStore,
} from "../terminal.js";

export interface ListOptions extends CommonOptions {
  state?: State;
  ignored?: boolean;
  limit: number;
}

export function list(terminal: Terminal, options: ListOptions): Promise<void> {
  return withStore(terminal, options, async ({ redis }) => {
    if (options.ignored) {
      const items = (await listIgnored(redis, { limit: options.limit })).map(dated);
      print(terminal, options, { items }, () => formatIgnored(items));
      return;
    }
    const { items, next } = await listDispatches(redis, options);
    print(terminal, options, { items: await liveViewsOf(redis, items), next }, (page) =>
      formatList(page, paintFor(terminal)),
    );
  });
}

export function show(terminal: Terminal, options: CommonOptions, issue: string): Promise<void> {
  return withStore(terminal, options, async (services) => {
    const dispatch = await dispatchFor(services, issue);
    const markdown = markdownFor(terminal, terminal.stdout);
    const conversation = await conversationOf(services.redis, dispatch.issue);
    print(terminal, options, { ...(await detailOf(services.redis, dispatch)), conversation }, (detail) =>
      [
        formatDetail(detail, paintFor(terminal), markdown),
        ...(conversation ? [formatConversation(conversation, markdown)] : []),
      ].join("\n\n"),
    );
  });
}

export function close(terminal: Terminal, options: CommonOptions, name: string): Promise<void> {
  return withStore(terminal, options, async (services) => {
    const { tracker, id, identifier } = (await dispatchFor(services, name)).issue;
    if (tracker !== "local") throw new CommandFailed(`Close ${identifier} on its own tracker.`);
    await closeIssue(services.redis, id);
    print(terminal, options, { issue: identifier, open: false }, () => `${identifier} is closed.`);
  });
}

export interface SendOptions extends CommonOptions {
  commit?: string;
}

export function runVerb(
  terminal: Terminal,
  options: SendOptions,
  { verb, issue, text }: { verb: Verb; issue: string; text: string },
): Promise<void> {
  const open = WITHOUT_CONFIG.includes(verb) ? withStore : withCliServices;
  return open(terminal, options, async (services) => {
    const before = await dispatchFor(services, issue);
    const command: OperatorCommand = { verb, text, entryPoint: "cli", seen: { commit: options.commit } };
    const { dispatch, ignored } = await sendCommand(services, before, command);
    if (ignored) throw new CommandFailed(ignored.detail);
    const current = dispatch ?? before;
    const advice = current.reason ? ` ${nextStep(current.reason)}` : "";
    const state = paintFor(terminal)(STATE_TINTS[current.state], current.state);
    print(terminal, options, viewOf(current), (view) =>
      verb === "status"
        ? `${printable(view.issue)} is ${state}. ${markdownFor(terminal, terminal.stdout)(statusSummary(current) + advice)}`
        : `${printable(view.issue)} is now ${state}.`,
    );
    if (current.run && verb !== "status" && (await localRuns(terminal, options)))
      terminal.stderr.write(
        `Unless \`countersign run\` is still running, continue with \`countersign resume ${current.issue.identifier}\`.\n`,
      );
  });
}

export function token(terminal: Terminal, options: CommonOptions): Promise<void> {
  return withCliServices(terminal, options, async (services) => {
    print(terminal, options, { token: await apiTokenOf(services) }, (data) => data.token);
  });
}

export async function dispatchFor({ redis }: Services, issue: string): Promise<Dispatch> {
  const named = await dispatchesNamed(redis, nameIn(issue));
  if (named.length > 1)
    throw new CommandFailed(
      `${issue} may be ${named.map((one) => one.issue.identifier).join(" or ")}. Name one.`,
    );
  if (named[0]) return named[0];
  const ignored = (await listIgnored(redis, { issue, limit: 10 })).map(dated);
  const why =
    ignored.length > 0
      ? `These events about it were ignored:\n\n${formatIgnored(ignored)}`
      : "Write it as acme/api#12, ENG-12 or LOCAL-1; `countersign list` shows the issues that have one.";
  throw new CommandFailed(`${issue} has no dispatch. ${why}`);
}
