import { gitea } from "./gitea/index.js";
import { github } from "./github/index.js";
import { linear } from "./linear/index.js";
import { local } from "./local/index.js";
import type { Platform } from "./platform.js";

/** In the order in which `init` asks about them and `doctor` checks them. */
export const PLATFORMS: Platform[] = [github, gitea, linear, local];

/** The name to look up for what a person typed: a name already, or the URL of an issue or a pull request. */
export function nameIn(text: string): string {
  const typed = text.trim().toLowerCase();
  return PLATFORMS.map((platform) => platform.nameAt?.(typed)).find(Boolean) ?? typed;
}
