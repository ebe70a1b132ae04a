// A `command` agent that asks the test what to do, and then does it in its own process.
// Every story starts several, and CommonJS with a bare socket takes a third less time to load.
const { mkdirSync, rmSync, writeFileSync } = require("node:fs");
const { connect } = require("node:net");
const paths = require("node:path");

async function main() {
  let prompt = "";
  for await (const chunk of process.stdin.setEncoding("utf8")) prompt += chunk;
  const test = connect(Number(process.argv[2]), "127.0.0.1").setEncoding("utf8");
  test.write(`${JSON.stringify({ prompt, env: process.env, cwd: process.cwd() })}\n`);

  let action;
  let unfinished = "";
  for await (const chunk of test) {
    const lines = (unfinished + chunk).split("\n");
    unfinished = lines.pop();
    for (const line of lines) {
      action = JSON.parse(line);
      if (action.mutter) console.error(action.mutter);
    }
  }
  perform(action);
}

function perform({ files = {}, shell, say = "", complain = "", exitCode = 0, signal }) {
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(paths.dirname(path), { recursive: true });
    if (content === null) rmSync(path);
    else writeFileSync(path, content);
  }
  if (shell) require("node:child_process").execSync(shell, { stdio: ["ignore", "inherit", "inherit"] });
  process.stderr.write(complain);
  process.stdout.write(say, () => (signal ? process.kill(process.pid, signal) : process.exit(exitCode)));
}

void main();
