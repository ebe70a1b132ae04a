import { createHmac, randomUUID } from "node:crypto";
import { createRequire } from "node:module";
import autocannon from "autocannon";
import { z } from "zod";
import { BOT } from "../../test/stand-ins/github/issue-actions.js";
import { REPO, type Rig, TASK } from "./rig.js";

const part = z.looseObject({});
const exampleSchema = z.looseObject({
  action: z.literal("assigned"),
  issue: part,
  assignee: part,
  repository: part,
  sender: part,
});
const EXAMPLE = exampleSchema.parse(
  z
    .array(z.object({ name: z.string(), examples: z.array(part) }))
    .parse(createRequire(import.meta.url)("@octokit/webhooks-examples"))
    .find(({ name }) => name === "issues")
    ?.examples.find(({ action, installation }) => action === "assigned" && installation),
);

/** GitHub's own example of an assignment as an App gets it, made to be about this issue. */
function assignmentOf(id: number, number: number, login = BOT): object {
  const { issue, assignee, repository, sender } = EXAMPLE;
  return {
    ...EXAMPLE,
    issue: { ...issue, id, number, updated_at: new Date().toISOString() },
    assignee: { ...assignee, login },
    repository: { ...repository, full_name: REPO },
    sender: { ...sender, login: "maintainer" },
  };
}

/** Starts a dispatch that is cancelled as soon as its issue is read, since the issue is not assigned after all. */
export function dispatchInVain(rig: Rig, url: string): Promise<void> {
  return openAndAnnounce(rig, url, []);
}

export function dispatchInFull(rig: Rig, url: string): Promise<void> {
  return openAndAnnounce(rig, url, [BOT]);
}

async function openAndAnnounce({ github }: Rig, url: string, assignees: string[]): Promise<void> {
  const { id, identifier } = await github.openIssue({ ...TASK, assignees });
  await deliver(url, signed(github.config.webhookSecret, assignmentOf(id, Number(identifier.split("#")[1]))));
}

export async function deliver(url: string, assignment: Signed): Promise<void> {
  const request = { method: "POST", headers: headersOf(assignment), body: assignment.body };
  const response = await fetch(`${url}/webhooks/github`, request);
  const answer = await response.text();
  if (!response.ok) throw new Error(`A webhook was answered with ${response.status}: ${answer}`);
}

export interface Signed {
  body: Buffer;
  signature: string;
}

/** Each is about another issue. They are signed beforehand, so that the sender takes little of the machine. */
export function signedAssignments(secret: string, count: number, assignee?: string): Signed[] {
  return Array.from({ length: count }, (_, index) =>
    signed(secret, assignmentOf(9e8 + index, 1e6 + index, assignee)),
  );
}

function signed(secret: string, payload: object): Signed {
  const body = Buffer.from(JSON.stringify(payload));
  return { body, signature: `sha256=${createHmac("sha256", secret).update(body).digest("hex")}` };
}

function headersOf({ signature }: Signed): Record<string, string> {
  return {
    "content-type": "application/json",
    "x-github-event": "issues",
    "x-github-delivery": randomUUID(),
    "x-hub-signature-256": signature,
  };
}

export interface Flood {
  perSecond: number;
  /** The delivery id of every request. */
  deliveries: string[];
}

/** Sends each as fast as the server answers, in equal shares for the connections. Throws unless all get a 200. */
export async function flood(url: string, assignments: Signed[], connections = 32): Promise<Flood> {
  const each = Math.ceil(assignments.length / connections);
  const requests = assignments.map((next) => ({ headers: headersOf(next), body: next.body }));
  const deliveries = requests.map(({ headers }) => `${headers["x-github-delivery"]}`);
  const amount = requests.length;
  let [startedAt, lastAnswerAt] = [NaN, NaN];
  const result = await autocannon({
    url: `${url}/webhooks/github`,
    method: "POST",
    connections,
    amount,
    sampleInt: 20,
    // Requests that were put together on the way would make the sender the slowest part.
    setupClient(client) {
      client.setRequests(requests.splice(0, each));
      client.on("response", () => (lastAnswerAt = performance.now()));
      startedAt = performance.now();
    },
  });
  if (result["2xx"] !== amount) throw new Error(`${url} took only ${result["2xx"]} of ${amount} webhooks.`);
  return { perSecond: (amount * 1000) / (lastAnswerAt - startedAt), deliveries };
}
