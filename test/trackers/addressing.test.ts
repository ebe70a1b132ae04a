import { expect, it } from "vitest";
import { instructionIn } from "../../src/trackers/addressing.js";

const NAMES = ["acme-bot", "acme.app"];

it.each([
  ["/countersign stop", "stop", ""],
  ["\r\n  /CounterSign RETRY use euros\r\nand round once ", "retry", "use euros\r\nand round once"],
  ["/countersign", "unknown", ""],
  ["/countersign stopp", "unknown", ""],
  ["@acme-bot stop", "stop", ""],
  ["@ACME-Bot, Retry!", "retry", ""],
  ["@acme-bot[bot] stop", "stop", ""],
  ["@acme.app stop", "stop", ""],
])("%j is a command", (body, verb, text) => {
  expect(instructionIn(body, NAMES, false)).toEqual({ verb, text });
});

it.each([
  "@acme-bot stop using lodash",
  "Over to you, @acme-bot.",
  "(**@acme-bot**) use euros",
  "> stop\n\n@acme-bot why?",
  "- @acme-bot use euros",
  `@acme-bot see this log\n\n${"[a] *b*\n".repeat(5000)}end`,
])("mention %# is a reply", (body) => {
  expect(instructionIn(body, NAMES, false)).toEqual({ verb: "reply", text: body });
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
])("comment %# is not for the bot", (body) => {
  expect(instructionIn(body, NAMES, false)).toBeNull();
});

it("needs no mention in a comment that is known to be for the bot", () => {
  expect(instructionIn(" Euros. ", NAMES, true)).toEqual({ verb: "reply", text: "Euros." });
  expect(instructionIn("stop", [], true)).toEqual({ verb: "stop", text: "" });
});

it("hears no mention when the bot has no name", () => {
  expect(instructionIn("@ stop", [], false)).toBeNull();
});
