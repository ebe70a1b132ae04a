import type { Channel } from "./channel.js";
import { type ChatFormat, chatText, escapeHtml } from "./chat-text.js";
import { type ChannelEndpoint, post } from "./post.js";

const WORD_JOINER = "\u2060";

const HTML: ChatFormat = {
  max: { message: 4096, identifier: 150, title: 250, sentence: 500, gap: 300, gaps: 5, url: 400 },
  // An @name notifies its owner even in plain text.
  escape: (character) => (character === "@" ? `@${WORD_JOINER}` : escapeHtml(character)),
  bold: (text) => `<b>${text}</b>`,
  link: (url, label) => `<a href="${escapeHtml(url)}">${label}</a>`,
  mention: (id) => (id.startsWith("@") ? id : `<a href="tg://user?id=${id}">${id}</a>`),
};

interface TelegramSettings {
  apiUrl: string;
  token: string;
  chat: string;
  topic?: number;
}

export function createTelegramChannel({ apiUrl, token, chat, topic }: TelegramSettings): Channel {
  const endpoint: ChannelEndpoint = {
    name: "Telegram",
    url: `${apiUrl}/bot${token}/sendMessage`,
    check: "`token` and `chat`",
  };
  return {
    send(ping, mentions, signal) {
      const body = JSON.stringify({
        chat_id: chat.startsWith("@") ? chat : Number(chat),
        message_thread_id: topic,
        text: chatText(HTML, ping, mentions),
        parse_mode: "HTML",
        link_preview_options: { is_disabled: true },
      });
      return post(endpoint, { body }, signal);
    },
  };
}
