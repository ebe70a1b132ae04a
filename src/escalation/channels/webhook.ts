import { Webhook } from "standardwebhooks";
import { shorten } from "../../common/text.js";
import type { Channel, Ping } from "./channel.js";
import { post } from "./post.js";

const GONE = 410;
const MAX_BODY_BYTES = 20_000;
const MAX = { title: 256, sentence: 1000, gaps: 50, others: 20 };

/** Follows the Standard Webhooks specification. */
export function createWebhookChannel({ url, secret }: { url: string; secret: string }): Channel {
  const endpoint = { name: "The webhook receiver", url, isPermanent: (status: number) => status === GONE };
  const signer = secret.startsWith("whsec_")
    ? new Webhook(secret)
    : new Webhook(Buffer.from(secret), { format: "raw" });
  return {
    send(ping, mentions, signal) {
      const id = headerId(ping.id);
      const body = compose(ping, mentions);
      const now = new Date();
      const headers = {
        "webhook-id": id,
        "webhook-timestamp": String(Math.floor(now.getTime() / 1000)),
        "webhook-signature": signer.sign(id, now, body),
      };
      return post(endpoint, { body, headers }, signal);
    },
  };
}

/** Dots separate the parts of what is signed, so an id may have none. */
function headerId(id: string): string {
  return encodeURIComponent(id).replaceAll(".", "%2E");
}

/** Leaves out gaps, from the last, until the body fits. */
function compose(ping: Ping, mentions: string[], gapCount = Math.min(ping.gaps.length, MAX.gaps)): string {
  const { identifier, title, url } = ping.issue;
  const body = JSON.stringify({
    type: `dispatch.${ping.kind === "state" ? ping.state : ping.kind}`,
    timestamp: new Date(ping.at).toISOString(),
    data: {
      dispatch: ping.dispatch,
      state: ping.state,
      issue: { identifier, title: shorten(title, MAX.title), url },
      reason: ping.reason,
      summary: shorten(ping.summary, MAX.sentence),
      gaps: ping.gaps.slice(0, gapCount).map((gap) => shorten(gap, MAX.sentence)),
      omittedGaps: ping.gaps.length - gapCount,
      next: ping.next && shorten(ping.next, MAX.sentence),
      pullRequest: ping.pullRequest,
      cause: ping.cause,
      incident: ping.incident,
      count: ping.others.length + 1,
      others: ping.others.slice(0, MAX.others),
      mention: mentions,
    },
  });
  return gapCount === 0 || Buffer.byteLength(body) <= MAX_BODY_BYTES
    ? body
    : compose(ping, mentions, gapCount - 1);
}
