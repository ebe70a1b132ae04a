// A `command` agent that asks the test what to do, and then does it in its own process.
import { execSync } from "node:child_process";
import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { request } from "node:http";
import { dirname } from "node:path";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";

const call = { prompt: await text(process.stdin), env: process.env, cwd: process.cwd() };
const response = await new Promise((resolve) =>
  request(process.argv[2], { method: "POST" }, resolve).end(JSON.stringify(call)),
);
let action;
for await (const line of createInterface({ input: response })) {
  action = JSON.parse(line);
  if (action.mutter) console.error(action.mutter);
}
const { files = {}, shell, say = "", complain = "", exitCode = 0, signal } = action;

for (const [path, content] of Object.entries(files)) {
  mkdirSync(dirname(path), { recursive: true });
  if (content === null) rmSync(path);
  else writeFileSync(path, content);
}
if (shell) execSync(shell, { stdio: ["ignore", "inherit", "inherit"] });
process.stderr.write(complain);
process.stdout.write(say, () => (signal ? process.kill(process.pid, signal) : process.exit(exitCode)));
