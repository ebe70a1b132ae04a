import { expect, it } from "vitest";
import { instructionIn } from "../../src/platforms/addressing.js";

const NAMES = ["acme-bot", "acme.app"];

it.each([
  ["/countersign stop", "stop", ""],
  ["\r\n  /CounterSign RETRY use euros\r\nand round once ", "retry", "use euros\r\nand round once"],
  ["/countersign", "unknown", ""],
  ["/countersign stopp", "unknown", ""],
  ["/countersign\n\n    stop", "unknown", ""],
  ["@acme-bot stop", "stop", ""],
  ["@ACME-Bot, Retry!", "retry", ""],
  ["@acme-bot[bot] stop", "stop", ""],
  ["@acme.app stop", "stop", ""],
])("%j is a command", async (body, verb, text) => {
  expect(await instructionIn(body, NAMES, false)).toEqual({ verb, text });
});

it.each([
  "@acme-bot stop using lodash",
  "Over to you, @acme-bot.",
  "(**@acme-bot**) use euros",
  "> stop\n\n@acme-bot why?",
  "- @acme-bot use euros",
  "<code>total()</code> is wrong, @acme-bot",
  "`<code>` is wrong, @acme-bot",
  "$5 is wrong, @acme-bot, and $6 is right",
  "@acme-bot\n\n    stop",
  "@acme-bot `stop`",
  "@acme-bot <code>stop</code>",
  `@acme-bot see this log\n\n${"[a] *b*\n".repeat(5000)}end`,
])("mention %# is a reply", async (body) => {
  expect(await instructionIn(body, NAMES, false)).toEqual({ verb: "reply", text: body });
});

it.each([
  "> @acme-bot stop",
  "> quoted\n@acme-bot is still in the quotation",
  "> /countersign stop",
  "`@acme-bot stop`",
  "```\n@acme-bot stop\n```",
  "    @acme-bot stop",
  "    /countersign stop",
  "<!-- @acme-bot stop -->",
  "\t/countersign stop",
  "~~~\n@acme-bot stop\n~~~",
  "Write <code>@acme-bot stop</code> to end it",
  "Write <CODE class='a>b'>**@acme-bot** <code>x</code> @acme-bot</CODE>",
  "<pre>\n\n@acme-bot stop\n\n</pre>",
  "See <pre>this\n\n@acme-bot stop",
  "<div><code>\n\n@acme-bot stop\n\n</code></div>",
  "<kbd>@acme-bot</kbd> <tt>@acme-bot</tt> <samp>@acme-bot</samp> <var>@acme-bot</var>",
  "<blockquote>\n\n@acme-bot stop\n\n</blockquote>",
  "<div>\n<!--\n\n@acme-bot stop",
  "So $@acme-bot$",
  "[//]: # (@acme-bot stop)",
  "[^unused]: @acme-bot stop",
  "a |\n-|\nb | @acme-bot",
  `See <code>@acme-bot</code>\n${">".repeat(20_000)}`,
  "Write /countersign stop to end it",
  "/countersigned stop",
  "ops@acme-bot",
  "@acme-bot.example.com",
  "https://example.com/@acme-bot",
  "@acme-bot2 stop",
  "@acme-bot-staging stop",
  "@acme-bot/team stop",
  "@acmeXapp stop",
  `\`\`\`\n${"[a] *b*\n".repeat(5000)}@acme-bot stop\n\`\`\``,
  `    @acme-bot stop\n${"    [a] *b*\n".repeat(5000)}`,
  `${">".repeat(20_000)} @acme-bot stop`,
])("comment %# is not for the bot", async (body) => {
  expect(await instructionIn(body, NAMES, false)).toBeNull();
});

it("needs no mention in a comment that is known to be for the bot", async () => {
  expect(await instructionIn(" Euros. ", NAMES, true)).toEqual({ verb: "reply", text: "Euros." });
  expect(await instructionIn("stop", [], true)).toEqual({ verb: "stop", text: "" });
});

it.each(["    stop", "\n\t@acme-bot stop", "    /countersign stop"])(
  "%j is code, and no command even in the bot's own thread",
  async (body) => {
    expect(await instructionIn(body, NAMES, true)).toEqual({ verb: "reply", text: body.trim() });
  },
);

it("hears no mention when the bot has no name", async () => {
  expect(await instructionIn("@ stop", [], false)).toBeNull();
});
