import { mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { bundleDashboard } from "../src/http/dashboard/bundle.js";

const folder = join(import.meta.dirname, "../dist/dashboard");
await mkdir(folder, { recursive: true });
for (const [name, contents] of await bundleDashboard()) await writeFile(join(folder, name), contents);
