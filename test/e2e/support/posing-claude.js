// Speaks as much of Claude Code's stream as a test of sessions needs. The real CLI is in the agent tests.
import { appendFileSync, existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";

if (process.argv.includes("--version")) {
  console.log("9.9.9 (Claude Code)");
  process.exit(0);
}
const say = (event) => console.log(JSON.stringify(event));
const resumed = process.argv.find((word) => word.startsWith("--resume="))?.slice("--resume=".length) ?? null;
const prompt = await text(process.stdin);
const { CALLS, PLAN, HOME } = process.env;
const number = existsSync(CALLS) ? readFileSync(CALLS, "utf8").split("\n").length - 1 : 0;
appendFileSync(CALLS, `${JSON.stringify({ resumed, prompt })}\n`);

const session_id = resumed ?? `session-${number}`;
writeFileSync(join(HOME, session_id), "");
say({ type: "system", subtype: "init", session_id });
appendFileSync("greeting.txt", `run ${number}\n`);
if (PLAN.split(",")[number] === "hang") setInterval(() => undefined, 1000);
else say({ type: "result", subtype: "success", is_error: false, result: `Report ${number}.`, session_id });
