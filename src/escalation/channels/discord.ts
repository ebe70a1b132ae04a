import type { Channel } from "./channel.js";
import { type ChatFormat, chatText } from "./chat-text.js";
import { jsonChannel } from "./post.js";

const HIDE_PREVIEWS = 4;
const ROLE = "role:";

const MARKDOWN: ChatFormat = {
  max: { message: 2000, identifier: 80, title: 120, sentence: 280, gap: 200, gaps: 5, url: 200 },
  escape: (character) => character.replace(/[\\*_~`|<>[\]#-]/, "\\$&"),
  bold: (text) => `**${text}**`,
  link: (url, label) => `[${label}](${url})`,
  mention: (id) => `<@${id.replace(ROLE, "&")}>`,
};

export function createDiscordChannel(config: { url: string }): Channel {
  const url = new URL(config.url);
  // Without this, Discord reports success for a message that it has not saved.
  url.searchParams.set("wait", "true");
  return jsonChannel({ name: "Discord", url: url.href }, (ping, mentions) => ({
    content: chatText(MARKDOWN, ping, mentions),
    allowed_mentions: {
      parse: [],
      users: mentions.filter((id) => !id.startsWith(ROLE)),
      roles: mentions.filter((id) => id.startsWith(ROLE)).map((id) => id.slice(ROLE.length)),
    },
    flags: HIDE_PREVIEWS,
  }));
}
