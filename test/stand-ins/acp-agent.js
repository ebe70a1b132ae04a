// A tiny ACP agent. Its argument is a JSON script, and it logs what it hears to `heard.jsonl` in its home.
import { once } from "node:events";
import { appendFileSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";

const { answers = {}, replay = [], turn = [], stays = false } = JSON.parse(process.argv[2]);
const sessionId = "session-1";
const waiting = new Map();

const DEFAULTS = {
  initialize: { result: { protocolVersion: 1, agentCapabilities: { loadSession: true } } },
  "session/new": { result: { sessionId, configOptions: [{ id: "brain", category: "model" }] } },
  "session/load": { result: {} },
  "session/set_config_option": { result: { configOptions: [] } },
  "session/prompt": { result: { stopReason: "end_turn" } },
};

async function print(text) {
  if (!process.stdout.write(text)) await once(process.stdout, "drain");
}

function send(message) {
  return print(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
}

function update(fields) {
  return send({ method: "session/update", params: { sessionId, update: fields } });
}

function say(text) {
  return update({ sessionUpdate: "agent_message_chunk", content: { type: "text", text } });
}

const ACTIONS = {
  say,
  update,
  print,
  sayFile: (path) => say(readFileSync(join(process.env.HOME, path), "utf8")),
  ask: ({ method, params }) =>
    new Promise((answered) => {
      const id = waiting.size;
      waiting.set(id, answered);
      void send({ id, method, params: { sessionId, ...params } });
    }),
  async repeat({ times, step }) {
    for (let done = 0; done < times; done++) await perform([step]);
  },
  deafen: () => process.stdin.pause(),
  hang: () => new Promise(() => {}),
  die(message) {
    console.error(message);
    process.exit(3);
  },
};

async function perform(steps) {
  for (const [action, value] of steps.flatMap(Object.entries)) await ACTIONS[action](value);
}

async function hear(line) {
  appendFileSync(join(process.env.HOME, "heard.jsonl"), `${line}\n`);
  const { id, method } = JSON.parse(line);
  if (method === undefined) return waiting.get(id)?.();
  if (method === "session/load") await perform(replay);
  if (method === "session/prompt") await perform(turn);
  return send({ id, ...(answers[method] ?? DEFAULTS[method]) });
}

createInterface({ input: process.stdin }).on("line", (line) => void hear(line));
if (stays) setTimeout(() => {}, 60_000);
