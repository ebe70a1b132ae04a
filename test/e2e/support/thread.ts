import { expect } from "vitest";
import type { DispatchDetail } from "../../../src/operator/views.js";
import type { StandInComment } from "../../stand-ins/tracker-stand-in.js";
import { until } from "./until.js";

function headingOf(body: string) {
  return /^#+ (.*)$/m.exec(body)?.[1] ?? "";
}

export interface ReadableIssue {
  readonly identifier: string;
  comments(): StandInComment[] | Promise<StandInComment[]>;
}

/** The bot's side of one issue, read as a person would: in order, and all of it. */
export class Thread {
  private readonly read = new Set<string>();

  constructor(
    private readonly issue: ReadableIssue,
    private readonly findDispatch: () => Promise<DispatchDetail | undefined>,
  ) {}

  async unread() {
    return (await this.issue.comments()).filter(({ id, byBot }) => byBot && !this.read.has(id));
  }

  /** The next comment other than the status, which must have this heading. */
  readonly says = async (heading: string) => {
    const next = await until(`"${heading}" on ${this.issue.identifier}`, async () =>
      (await this.unread()).find(({ body }) => !headingOf(body).startsWith("Countersign")),
    );
    this.read.add(next.id);
    expect(headingOf(next.body).slice(0, heading.length), next.body).toBe(heading);
    return next.body;
  };

  /** The dispatch, once the API shows it in this state. */
  readonly is = (state: string) =>
    until(`${this.issue.identifier} to be ${state}`, async () => {
      const dispatch = await this.findDispatch();
      expect(dispatch?.state, JSON.stringify(dispatch, null, 1)).toBe(state);
      return dispatch;
    });

  /** The same, once the one status comment says so too. */
  readonly reaches = async (state: string) => {
    const dispatch = await this.is(state);
    const statuses = async () =>
      (await this.issue.comments()).filter(
        ({ byBot, body }) => byBot && headingOf(body).startsWith("Countersign"),
      );
    const status = await until(`the status to say ${state}`, async () =>
      (await statuses()).find(({ body }) => headingOf(body) === `Countersign: ${state}`),
    );
    expect(await statuses()).toHaveLength(1);
    this.read.add(status.id);
    return { ...dispatch, status: status.body };
  };
}
