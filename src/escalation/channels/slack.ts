import { escapeHtml } from "../../common/text.js";
import type { Channel } from "./channel.js";
import { type ChatFormat, chatText } from "./chat-text.js";
import { jsonChannel } from "./post.js";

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
  return jsonChannel({ name: "Slack", url }, (ping, mentions) => ({
    text: chatText(MRKDWN, ping, mentions),
    unfurl_links: false,
    unfurl_media: false,
  }));
}
