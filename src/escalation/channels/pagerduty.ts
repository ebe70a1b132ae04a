import { createHash } from "node:crypto";
import { shorten } from "../../common/text.js";
import { headingOf } from "../ping-text.js";
import type { Channel, ChannelConfigOf, Ping } from "./channel.js";
import { jsonChannel } from "./post.js";

const MAX = { summary: 1024, title: 250, sentence: 1000, items: 50 };

/** Events API v2. One incident is one alert, however often an event is sent. */
export function createPagerDutyChannel({
  apiUrl,
  routingKey,
  severity,
}: ChannelConfigOf<"pagerduty">): Channel {
  const endpoint = { name: "PagerDuty", url: `${apiUrl}/v2/enqueue`, check: "`routingKey`" };
  return jsonChannel(endpoint, (ping, mentions) => ({
    routing_key: routingKey,
    dedup_key: createHash("sha256")
      .update(ping.incident ?? ping.id)
      .digest("hex"),
    ...pagerDutyEvent(ping, mentions, severity),
  }));
}

function pagerDutyEvent(ping: Ping, mentions: string[], severity: string): object {
  if (ping.kind === "acknowledged") return { event_action: "acknowledge" };
  if (ping.kind === "resolved") return { event_action: "resolve" };
  const { issue, others, pullRequest } = ping;
  const subject = others.length > 0 ? `${issue.identifier} and ${others.length} more` : issue.identifier;
  const summary = `${headingOf(ping)}: ${subject}, ${shorten(issue.title, MAX.title)}. ${ping.summary}`;
  return {
    event_action: "trigger",
    client: "Countersign",
    links: [
      ...(issue.url ? [{ href: issue.url, text: "Issue" }] : []),
      ...(pullRequest ? [{ href: pullRequest, text: "Pull request" }] : []),
    ],
    payload: {
      summary: shorten(summary.replace(/\s+/g, " "), MAX.summary),
      source: "countersign",
      severity,
      timestamp: new Date(ping.at).toISOString(),
      custom_details: {
        cause: ping.cause,
        reason: ping.reason,
        gaps: ping.gaps.slice(0, MAX.items).map((gap) => shorten(gap, MAX.sentence)),
        next: ping.next && shorten(ping.next, MAX.sentence),
        others: others.slice(0, MAX.items),
        mention: mentions,
      },
    },
  };
}
