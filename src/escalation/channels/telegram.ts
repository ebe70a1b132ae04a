import { escapeHtml } from "../../common/text.js";
import type { Channel, ChannelConfigOf } from "./channel.js";
import { type ChatFormat, chatText } from "./chat-text.js";
import { jsonChannel } from "./post.js";

const WORD_JOINER = "\u2060";

const HTML: ChatFormat = {
  max: { message: 4096, identifier: 150, title: 250, sentence: 500, gap: 300, gaps: 5, url: 400 },
  // An @name notifies its owner even in plain text.
  escape: (character) => (character === "@" ? `@${WORD_JOINER}` : escapeHtml(character)),
  bold: (text) => `<b>${text}</b>`,
  link: (url, label) => `<a href="${escapeHtml(url)}">${label}</a>`,
  mention: (id) => (id.startsWith("@") ? id : `<a href="tg://user?id=${id}">${id}</a>`),
};

export function createTelegramChannel({ apiUrl, token, chat, topic }: ChannelConfigOf<"telegram">): Channel {
  const url = `${apiUrl}/bot${token}/sendMessage`;
  return jsonChannel({ name: "Telegram", url, check: "`token` and `chat`" }, (ping, mentions) => ({
    chat_id: chat.startsWith("@") ? chat : Number(chat),
    message_thread_id: topic,
    text: chatText(HTML, ping, mentions),
    parse_mode: "HTML",
    link_preview_options: { is_disabled: true },
  }));
}
