// A `command` agent that asks the test what to do, and then does it in its own process.
import { execSync } from "node:child_process";
import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { request } from "node:http";
import { dirname } from "node:path";
import { json, text } from "node:stream/consumers";

const call = { prompt: await text(process.stdin), env: process.env, cwd: process.cwd() };
const response = await new Promise((resolve) =>
  request(process.argv[2], { method: "POST" }, resolve).end(JSON.stringify(call)),
);
const { files = {}, shell, say = "", complain = "", exitCode = 0, signal } = await json(response);

for (const [path, content] of Object.entries(files)) {
  mkdirSync(dirname(path), { recursive: true });
  if (content === null) rmSync(path);
  else writeFileSync(path, content);
}
if (shell) execSync(shell, { stdio: ["ignore", "inherit", "inherit"] });
process.stderr.write(complain);
process.stdout.write(say, () => (signal ? process.kill(process.pid, signal) : process.exit(exitCode)));
