// Writes countersign.schema.json and the generated pages of docs/reference/. A test fails while any is out of date.
import { writeFile } from "node:fs/promises";
import { generatedFiles } from "./docs/generated-files.js";

for (const { path, text } of await generatedFiles()) await writeFile(path, text);
