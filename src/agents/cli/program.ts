import { existsSync, realpathSync, statSync } from "node:fs";
import { isAbsolute } from "node:path";

/** The service's variables. Adapters use these, never `process.env`. */
export type Environment = Readonly<Record<string, string | undefined>>;

/** The paths that a sandbox must expose to run `argv`: the files that it names, and their link targets. */
export function filesNamedBy(argv: readonly string[]): string[] {
  const files = argv.filter((argument) => isAbsolute(argument) && isFile(argument));
  return files.flatMap((file) => [file, packageOrFile(realpathSync(file))]);
}

export function isFolder(path: string): boolean {
  return existsSync(path) && statSync(path).isDirectory();
}

/** An npm program needs its whole package. Any other program gets only its own file. */
function packageOrFile(file: string): string {
  return /^.*\/node_modules\/(?:@[^/]+\/)?[^/]+/.exec(file)?.[0] ?? file;
}

function isFile(path: string): boolean {
  return existsSync(path) && statSync(path).isFile();
}
