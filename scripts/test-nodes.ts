// Runs `npm test` and `npm run test:slow` under other versions of Node: those named, or by default the current long-term ones.
import { delimiter, dirname } from "node:path";
import { execa } from "execa";
import { condaNode } from "./install-cli.js";

const asked = process.argv.slice(2);
for (const version of asked.length > 0 ? asked : ["22", "24"]) {
  const node = await condaNode(version, "This script");
  console.log(`\nNode ${(await execa(node, ["--version"])).stdout}`);
  const env = { PATH: `${dirname(node)}${delimiter}${process.env.PATH}` };
  for (const project of ["quick", "slow"]) {
    const args = ["scripts/test.js", "--project", project];
    if ((await execa(node, args, { env, stdio: "inherit", reject: false })).failed) process.exitCode = 1;
  }
}
