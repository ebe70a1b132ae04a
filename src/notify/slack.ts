import { shorten } from "../common/text.js";
import type { Channel, Ping } from "./channel.js";
import { post, type Endpoint } from "./post.js";

// Together these keep a message under the 4,000 characters that Slack advises.
const MAX = { identifier: 150, title: 250, sentence: 500, gap: 300, gaps: 5, url: 400 };

export function createSlackChannel({ url }: { url: string }): Channel {
  const endpoint: Endpoint = { name: "Slack", url, isPermanent: (status) => status < 500 };
  return {
    send(ping, signal) {
      const body = JSON.stringify({ text: compose(ping), unfurl_links: false, unfurl_media: false });
      return post(endpoint, { body }, signal);
    },
  };
}

function compose({ state, issue, summary, gaps, next, pullRequest }: Ping): string {
  const heading = state.charAt(0).toUpperCase() + state.slice(1);
  const name = link(issue.url, escape(issue.identifier, MAX.identifier));
  return [
    `*${heading}:* ${name} ${escape(issue.title, MAX.title)}`,
    escape(summary, MAX.sentence),
    ...gaps.slice(0, MAX.gaps).map((gap) => `• ${escape(gap, MAX.gap)}`),
    gaps.length > MAX.gaps && `…and ${gaps.length - MAX.gaps} more`,
    next && `*Next:* ${escape(next, MAX.sentence)}`,
    pullRequest && link(pullRequest, "Pull request"),
  ]
    .filter(Boolean)
    .join("\n");
}

/** Anything but a web address could be a mention between these brackets. */
function link(url: string, label: string): string {
  const target = escape(url.replaceAll("|", "%7C"), Infinity);
  return /^https?:\/\/\S+$/.test(target) && target.length <= MAX.url ? `<${target}|${label}>` : label;
}

/** One line of at most `max` characters, escapes included. These three disarm mentions and disguised links. */
function escape(text: string, max: number): string {
  const line = text.replace(/[\s\p{Cc}]+/gu, " ").trim();
  const escaped = line.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
  return shorten(escaped, max).replace(/&[a-z]*(?=…$)/, "");
}
