import { createHmac } from "node:crypto";
import { describe, expect, it } from "vitest";
import { receive } from "../../../src/platforms/linear/webhooks/receive.js";

const SECRET = "test-secret";
const HOUR = 3_600_000;

function deliver(body: string, signature = createHmac("sha256", SECRET).update(body).digest("hex")) {
  return receive(SECRET, { headers: { "linear-signature": signature }, body: Buffer.from(body) }, Date.now());
}

function payload(fields: object = {}) {
  return JSON.stringify({ type: "Project", action: "update", webhookTimestamp: Date.now(), ...fields });
}

describe("receiving a Linear webhook", () => {
  it("checks the signature of the raw body before anything else", () => {
    const signature = "179bf20a8b9040a32368814a68b0dc270823b5968498e0a73796c4202708ed8d";
    expect(deliver('{"a":1}', signature).kind).toBe("malformed");
    expect(deliver('{"a": 1}', signature).kind).toBe("bad-signature");
  });

  it.each(["", "abc", "0".repeat(64), "é".repeat(64), `sha256=${"0".repeat(64)}`])(
    "refuses %j",
    (signature) => {
      expect(deliver(payload(), signature)).toEqual({ kind: "bad-signature" });
    },
  );

  it("refuses a delivery without a signature", () => {
    expect(receive(SECRET, { headers: {}, body: Buffer.from(payload()) }, Date.now())).toEqual({
      kind: "bad-signature",
    });
  });

  it.each([
    [-7.1, "of-no-interest"],
    [-8.1, "bad-signature"],
    [8.1, "bad-signature"],
  ])("takes a timestamp %d hours from now as %s", (hours, kind) => {
    expect(deliver(payload({ webhookTimestamp: Date.now() + hours * HOUR })).kind).toBe(kind);
  });

  it.each([
    ["{", "not JSON"],
    ["null", "expected object"],
    [payload({ webhookTimestamp: undefined }), "webhookTimestamp"],
    [payload({ type: "Issue", data: {} }), "data.id"],
  ])("says what is wrong with a malformed body (%#)", (body, problem) => {
    expect(deliver(body)).toEqual({ kind: "malformed", problem: expect.stringContaining(problem) });
  });

  it.each([
    ["OAuthApp", "revoked", {}],
    ["Comment", "remove", {}],
    [
      "Comment",
      "create",
      { data: { id: "1", body: "On a document", createdAt: "2026-01-01T00:00:00.000Z" } },
    ],
    ["SomethingNew", "happened", {}],
  ])("has no interest in %s %s", (type, action, rest) => {
    const event = `${type}.${action}`;
    expect(deliver(payload({ type, action, ...rest }))).toEqual({ kind: "of-no-interest", event });
  });

  it.each([
    [{ comment: { id: "c", body: "@bot go", userId: "u" } }, "c"],
    [{ comment: { id: "c", body: "@bot go" }, sourceMetadata: { type: "comment" } }, "c"],
    [{ sourceMetadata: { agentSessionMetadata: { sourceCommentId: "s" } } }, "s"],
    [{ comment: { id: "c", body: "This thread is for an agent session with bot.", userId: "u" } }, undefined],
    [{ comment: { id: "c", body: "Some new wording of Linear's." } }, undefined],
    [{}, undefined],
  ])("finds the mention, if any, behind the session %j", (fields, commentId) => {
    const issue = { id: "i", identifier: "ENG-1", title: "T", url: "https://linear.app/acme/issue/ENG-1" };
    const agentSession = { id: "s", createdAt: "2026-01-01T00:00:00.000Z", issue, ...fields };
    const body = payload({ type: "AgentSessionEvent", action: "created", appUserId: "a", agentSession });
    const expected = commentId ? { kind: "mentioned", commentId } : { kind: "delegated" };
    expect(deliver(body)).toMatchObject({ key: "session:s", payload: expected });
  });
});
