import { describe, expect, it } from "vitest";
import { type Dispatch, dispatchSchema } from "../../src/dispatch/model/dispatch.js";
import { onIssue } from "../../src/dispatch/model/task-changes.js";
import * as make from "./builders.js";

const at = (minutes: number) => make.LATER + minutes * 60_000;
const comment = (id: string, time: number) => onIssue({ id, author: "maintainer", body: id, at: time });
const reads = (...remarks: ReturnType<typeof comment>[]) => [
  make.started,
  make.taskRead({ task: { title: make.ISSUE.title, description: "Add the tax to each total.", remarks } }),
  make.started,
];
const TO_DONE = [make.stepFinished(), make.started, make.audited(true), make.started, make.delivered];
const orderIn = (dispatch: Dispatch | null) => dispatch?.task?.remarks.map(({ id }) => id);

/** As the first release would have stored it. */
function undated(dispatch: Dispatch): Dispatch {
  const bare = ({ id, author, body }: Dispatch["replies"][number]) => ({ id, author, body });
  const task = { ...dispatch.task, remarks: dispatch.task!.remarks.map(bare) };
  return dispatchSchema.parse({ ...dispatch, task, replies: dispatch.replies.map(bare) });
}

describe.each<[string, make.Move]>([
  [
    "an operator's reply",
    make.commanded("reply", { id: "old", via: "operator", entryPoint: "cli", at: at(1) }),
  ],
  ["a comment on the pull request", make.commanded("reply", { id: "old", place: make.ISSUE, at: at(1) })],
  ["a prompt in a session", make.commanded("reply", { id: "old", session: "session", at: at(1) })],
  ["a review", make.feedback("review", "old", at(1))],
])("%s", (_, said) => {
  const first = comment("first", at(0));
  const done = make.dispatchIn("done", said, ...reads(first), ...TO_DONE);

  it.each([
    ["this release", done],
    ["the first release", undated(done)],
  ])("stays between the comments around it, if %s stored it", (_release, stored) => {
    const mention = make.commanded("reply", { id: "mention", digest: "digest", at: at(3) });
    const thread = [first, comment("plain", at(2)), comment("mention", at(3))];
    const { dispatch } = make.play(stored, mention, ...reads(...thread));
    expect(orderIn(dispatch)).toEqual(["first", "old", "plain", "mention"]);
  });
});

it("goes by arrival within a second, since GitHub's stamps have no fractions", () => {
  const { dispatch } = make.play(
    make.dispatchIn("done"),
    make.commanded("reply", { id: "operator's", via: "operator", at: at(1) + 400 }),
    make.commanded("reply", { id: "mention", digest: "digest", at: at(1) }),
    ...reads(comment("mention", at(1))),
  );
  expect(orderIn(dispatch)).toEqual(["operator's", "mention"]);
});

it("puts a reply whose webhook came late before a newer one", () => {
  const replies = [2, 1].map((minute) => make.commanded("reply", { id: `${minute}`, at: at(minute) }));
  expect(orderIn(make.dispatchIn("working", ...replies, make.stepFinished(), make.started))).toEqual([
    "1",
    "2",
  ]);
});

it("mends the order of a task that the first release was working on", () => {
  const [old, mention] = ["old", "mention"].map((id) => ({ id, author: "someone", body: id }));
  const rework = make.dispatchIn("rework");
  const stored = {
    ...rework,
    replies: [old!, mention!],
    task: { ...rework.task!, remarks: [mention!, old!] },
  };
  expect(orderIn(make.play(stored, make.started).dispatch)).toEqual(["old", "mention"]);
});
