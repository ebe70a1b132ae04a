import { fileURLToPath } from "node:url";
import { format, resolveConfig } from "prettier";
import { commandsPage } from "./commands.js";
import { configPage } from "./config.js";
import { editorSchema } from "./editor-schema.js";
import { findingsPage } from "./findings.js";
import { reasonsPage } from "./reasons.js";

/** Every file that `npm run docs` writes, with its absolute path and formatted text. */
export function generatedFiles(): Promise<{ path: string; text: string }[]> {
  const files = {
    "countersign.schema.json": JSON.stringify(editorSchema()),
    "docs/reference/commands.md": commandsPage(),
    "docs/reference/config.md": configPage(),
    "docs/reference/findings.md": findingsPage(),
    "docs/reference/reasons.md": reasonsPage(),
  };
  return Promise.all(
    Object.entries(files).map(async ([name, text]) => {
      const path = fileURLToPath(new URL(`../../${name}`, import.meta.url));
      return { path, text: await format(text, { ...(await resolveConfig(path)), filepath: path }) };
    }),
  );
}
