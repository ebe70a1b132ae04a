import { createWriteStream } from "node:fs";
import { mkdir, readFile, rm, stat } from "node:fs/promises";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import { fence } from "../../common/fence.js";
import { shorten, shortenStart } from "../../common/text.js";
import type { PromptVariables } from "../../config/prompts.js";

// Limits are in characters, except the diff's, which is in bytes.
const LONGEST_PROMPT = 200_000;
const LONGEST = { description: 40_000, comments: 40_000, guidance: 10_000, gaps: 20_000 };
const LONGEST_DIFF = 100_000;
const PREVIEW = 1000;

export type PlacedDiff = { text: string } | { file: string };

/**
 * Keeps one agent's prompt within its limits. Text that does not fit is written whole to a read-only file, which the
 * prompt names. `folder` must be outside the checkout, or the files would be committed.
 */
export class PromptLimiter {
  readonly #files = new Set<string>();

  constructor(private readonly folder: string) {}

  /** The paths that the agent needs. Read this after building the prompt. */
  get readable(): string[] {
    return this.#files.size > 0 ? [this.folder] : [];
  }

  /** Caps the variables for the task and system templates. */
  async variables(all: PromptVariables): Promise<PromptVariables> {
    const capped = { ...all, comments: await this.#latest(all.comments) };
    for (const name of ["description", "guidance", "gaps"] as const) {
      if (all[name].length <= LONGEST[name]) continue;
      const file = await this.#write(`${name}.md`, [all[name]]);
      capped[name] = `${shorten(all[name], LONGEST[name])}\n\nThis is cut short. Read all of it in ${file}`;
    }
    return capped;
  }

  async diff(patch: AsyncIterable<Buffer>): Promise<PlacedDiff> {
    const file = await this.#write("change.diff", patch);
    if ((await stat(file)).size > LONGEST_DIFF) return { file };
    const text = await readFile(file, "utf8");
    await rm(file);
    this.#files.delete(file);
    return { text };
  }

  /** The longest parts move to files first, so the service's short instructions stay inline. */
  async prompt(parts: string[]): Promise<string> {
    const kept = parts.map((part) => part.trim()).filter(Boolean);
    let length = kept.join("\n\n").length;
    for (const [index, part] of [...kept.entries()].toSorted(([, a], [, b]) => b.length - a.length)) {
      if (length <= LONGEST_PROMPT || part.length <= 2 * PREVIEW) break;
      const file = await this.#write(`part-${index + 1}.md`, [part]);
      const pointer = `This part of the prompt is too long to show. Read all of it in ${file}\nIt starts:\n${fence(shorten(part, PREVIEW))}`;
      kept[index] = pointer;
      length -= part.length - pointer.length;
    }
    const prompt = kept.join("\n\n");
    if (prompt.length <= LONGEST_PROMPT) return prompt;
    return `Your instructions are too long to show. Read all of them in ${await this.#write("prompt.md", [prompt])}`;
  }

  /** Later comments override earlier ones, so the oldest are cut. */
  async #latest(comments: string): Promise<string> {
    if (comments.length <= LONGEST.comments) return comments;
    const file = await this.#write("comments.md", [comments]);
    const end = shortenStart(comments, LONGEST.comments);
    const whole = end.slice(Math.max(0, end.indexOf("\n<comment author="))).trimStart();
    return `Only the latest comments are shown. The earlier ones count too. Read all of them in ${file}\n\n${whole}`;
  }

  async #write(name: string, content: Iterable<string> | AsyncIterable<Buffer>): Promise<string> {
    const file = join(this.folder, name);
    await mkdir(this.folder, { recursive: true });
    await pipeline(content, createWriteStream(file, { flags: "wx", mode: 0o444 }));
    this.#files.add(file);
    return file;
  }
}

export function describeDiff(diff: PlacedDiff): string {
  return "text" in diff
    ? fence(diff.text)
    : `The diff is too large to show here. Read all of it in ${diff.file}`;
}
