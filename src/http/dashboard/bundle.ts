import { basename, join } from "node:path";
import { build, stop } from "esbuild";

const SOURCES = join(import.meta.dirname, "../../dashboard");

/** The dashboard's files by name. Only the build and a service that runs from source import this. */
export async function bundleDashboard(): Promise<Map<string, Uint8Array>> {
  const { outputFiles } = await build({
    absWorkingDir: SOURCES,
    entryPoints: { app: "main.tsx", style: "styles/index.css", index: "index.html", icon: "icon.svg" },
    loader: { ".html": "copy", ".svg": "copy" },
    // The Markdown parser's build for browsers decodes entities with innerHTML, which the content policy forbids.
    conditions: ["worker"],
    bundle: true,
    minify: true,
    format: "esm",
    target: "es2022",
    outdir: "bundle",
    write: false,
  }).finally(stop);
  return new Map(outputFiles.map(({ path, contents }) => [basename(path), contents]));
}
