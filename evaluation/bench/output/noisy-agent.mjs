// noisy-agent.mjs KIND NOISE: as a worker, it prints the noise and then does the task. As an auditor, it passes.
// KIND is `command`, or `claude` to pose as that CLI.
import { createHash } from "node:crypto";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { text } from "node:stream/consumers";

const MB = 1_000_000;
const [kind, noise = ""] = process.argv.slice(2);
const session_id = "00000000-0000-4000-8000-000000000000";

/** A line that the service takes for something that the agent said. @param {string} words */
function said(words) {
  if (kind === "command") return `${words}\n`;
  const message = { id: "msg_1", content: [{ type: "text", text: words }] };
  return `${JSON.stringify({ type: "assistant", message, session_id })}\n`;
}

/** Prints `unit` over and over until at least `bytes` have gone out. @param {string | Buffer} unit @param {number} bytes */
async function flood(unit, bytes) {
  const size = Buffer.byteLength(unit);
  const block = Buffer.alloc(size * Math.ceil(65_536 / size), unit);
  // Each kind's stream of progress, which the service reads line by line.
  const stream = kind === "command" ? process.stderr : process.stdout;
  for (let sent = 0; sent < bytes; sent += block.length) {
    if (!stream.write(block)) await once(stream, "drain");
  }
}

/** @type {Record<string, () => Promise<void>>} */
const NOISES = {
  quiet: async () => {},
  garbage: () =>
    flood(
      '{"type":"assistant"\n{"type":"result","usage":7}\n[1,2\nnull\n\u001b[2J\u0000\u0007}{\n\n',
      10 * MB,
    ),
  "invalid-utf8": () => flood(createHash("shake256", { outputLength: MB }).digest(), 100 * MB),
  "one-line": () => flood("x", 100 * MB),
  "long-lines": () => flood(said("word ".repeat(MB / 5)), 1000 * MB),
  // Just short enough to be parsed, and with a character that doubles the size of a string in memory.
  "longest-lines": () => flood(said(`€${"word ".repeat(838_000)}`), 1000 * MB),
  "short-lines": () => flood(said("compiling one more module"), 1000 * MB),
};

/** @returns {Promise<string>} */
async function work() {
  const makeNoise = NOISES[noise];
  if (!makeNoise) throw new Error(`There is no noise named ${noise}.`);
  await makeNoise();
  writeFileSync("greeting.txt", "hello, friend\n");
  return "I warmed up the greeting.";
}

function audit() {
  const criteria = [{ criterion: "The greeting is friendly", status: "met", evidence: ["greeting.txt:1"] }];
  return JSON.stringify({ auditId: process.env.COUNTERSIGN_AUDIT_ID, pass: true, criteria, gaps: [] });
}

if (process.argv.includes("--version")) {
  console.log("999.0.0 (Claude Code)");
} else {
  await text(process.stdin);
  const result = process.env.COUNTERSIGN_ROLE === "auditor" ? audit() : await work();
  const event = { type: "result", subtype: "success", is_error: false, result, session_id };
  console.log(kind === "command" ? result : `\n${JSON.stringify(event)}`);
}
