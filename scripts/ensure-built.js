// npm runs this before it packs a checkout, when it installs from a git URL, and for each `npx countersign` in a clone.
import { buildIfStale, fail, isBuilt, prepare } from "./prepare.js";

// Left to itself, npm would link to this temporary clone, delete it and report success.
const { npm_config_global: isGlobal, npm_config_install_links: copies } = process.env;
if (isGlobal === "true" && copies !== "true" && /[/\\]tmp[/\\]git-clone\w+$/.test(process.cwd()))
  fail("To install Countersign globally from a git URL, add --install-links.");

if (!isBuilt()) await prepare();
await buildIfStale();
