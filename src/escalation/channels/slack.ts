import type { Channel } from "./channel.js";
import { type ChatFormat, chatText, escapeHtml } from "./chat-text.js";
import { type ChannelEndpoint, post } from "./post.js";

const MRKDWN: ChatFormat = {
  max: { message: 4000, identifier: 150, title: 250, sentence: 500, gap: 300, gaps: 5, url: 400 },
  // Escaping &, < and > prevents mentions and disguised links.
  escape: escapeHtml,
  bold: (text) => `*${text}*`,
  link: (url, label) => `<${escapeHtml(url)}|${label}>`,
  mention(id) {
    if (id === "here" || id === "channel") return `<!${id}>`;
    return id.startsWith("S") ? `<!subteam^${id}>` : `<@${id}>`;
  },
};

export function createSlackChannel({ url }: { url: string }): Channel {
  const endpoint: ChannelEndpoint = { name: "Slack", url };
  return {
    send(ping, mentions, signal) {
      const text = chatText(MRKDWN, ping, mentions);
      const body = JSON.stringify({ text, unfurl_links: false, unfurl_media: false });
      return post(endpoint, { body }, signal);
    },
  };
}
