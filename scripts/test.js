import { prepare, run } from "./prepare.js";

await prepare();
await run(process.execPath, ["node_modules/vitest/vitest.mjs", "run", ...process.argv.slice(2)]);
