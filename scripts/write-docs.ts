// Writes countersign.schema.json. Run it after a change to the config's keys; a test fails until then.
import { writeFile } from "node:fs/promises";
import { format } from "prettier";
import { editorSchema } from "./editor-schema.js";

const json = await format(JSON.stringify(editorSchema()), { parser: "json", printWidth: 110 });
await writeFile(new URL("../countersign.schema.json", import.meta.url), json);
