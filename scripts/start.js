import { existsSync } from "node:fs";
import { buildIfStale, prepare, run } from "./prepare.js";

const args = process.argv.slice(2);

await prepare();
await buildIfStale();
const wantsDemo = args.includes("--gitea");
if (!wantsDemo && (existsSync("countersign.yaml") || args.some((arg) => /^--config(=|$)/.test(arg)))) {
  await run(process.execPath, ["dist/cli/main.js", "serve", ...args]);
} else {
  if (!wantsDemo) console.error("There is no countersign.yaml here, so this is the demo.");
  await run(process.execPath, ["--import", "tsx", "demo/main.ts", ...args]);
}
