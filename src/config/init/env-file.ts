import { existsSync } from "node:fs";
import { realpath, stat } from "node:fs/promises";
import { parse } from "dotenv";
import { SetupError } from "../../common/errors.js";
import { readTextFile } from "../text-file.js";
import { replaceFile } from "./replace-file.js";

const HEADING = "# Countersign's secrets. Keep this file out of git.";

/** A .env that is only ever added to. */
export class EnvFile {
  private constructor(
    readonly file: string,
    private text: string,
    /** The file already existed, with variables that `init` did not write. */
    readonly isForeign: boolean,
  ) {}

  static async open(path: string): Promise<EnvFile> {
    const file = existsSync(path) ? await realpath(path) : path;
    if (existsSync(file) && (await stat(file)).isDirectory()) {
      throw new SetupError(
        `${file} is a folder, so it cannot hold secrets. Put the config elsewhere with --config DIR/countersign.yaml.`,
      );
    }
    const text = (await readTextFile(file))?.replace(/\n?$/, "\n") ?? "\n";
    if (text.includes(HEADING)) return new EnvFile(file, text, false);
    const isForeign = text.trim() !== "";
    return new EnvFile(file, `${isForeign ? `${text}\n` : ""}${HEADING}\n`, isForeign);
  }

  get(name: string): string | undefined {
    return parse(this.text)[name] || undefined;
  }

  /** Nothing is on disk until `save`. */
  add(name: string, value: string): void {
    const line = ["'", "`", '"']
      .map((quote) => `${name}=${quote}${value}${quote}\n`)
      .find((candidate) => parse(candidate)[name] === value);
    if (!line) throw new SetupError(`A .env cannot hold the quotes in ${name}. Use another value.`);
    this.text += line;
  }

  save(): Promise<void> {
    return replaceFile(this.file, this.text, 0o600);
  }
}
