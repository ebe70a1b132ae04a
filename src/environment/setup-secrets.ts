import { chmod, open, stat, utimes } from "node:fs/promises";
import { execa } from "execa";
import { credentialsIn, looksSecret } from "../config/secrets.js";
import { isDummy } from "../secrets/dummies.js";
import { formsOf } from "../secrets/known.js";

const SHORTEST_SECRET = 8;
/** The minimum length if the variable's name does not suggest a secret. */
const SHORTEST_TOKEN = 12;

/**
 * The same variables with dummy values, since some tools fail if one is unset. A URL keeps its host, or a tool would
 * look for private packages in a public registry.
 */
export function withDummyValues(secrets: Record<string, string>): Record<string, string> {
  return Object.fromEntries(
    Object.entries(secrets).map(([name, value]) => [
      name,
      value
        .split(/[\s,|]+/)
        .filter(isUrl)
        .map((url) => `${new URL(url).origin}/`)[0] ?? "withheld",
    ]),
  );
}

/** Afterwards, overwrites the secrets wherever `run` has written them in these folders, as in an `.npmrc`. */
export async function withSecretCleanup<T>(
  folders: [string, ...string[]],
  secrets: Record<string, string>,
  run: () => Promise<T>,
): Promise<T> {
  // File timestamps use a coarser clock than `Date.now()`, perhaps on another machine.
  await utimes(folders[0], new Date(), new Date());
  const startedAt = (await stat(folders[0])).ctimeMs;
  try {
    return await run();
  } finally {
    await blankSecrets(folders, secrets, startedAt);
  }
}

/** Skips files older than `since`: they come from the repo, so their content is not secret. */
async function blankSecrets(
  folders: string[],
  secrets: Record<string, string>,
  since: number,
): Promise<void> {
  const forms = formsOf(Object.entries(secrets).flatMap(([name, value]) => secretsIn(name, value))).filter(
    (form) => !form.includes("\n") && !/^-----[A-Z ]+-----$/.test(form),
  );
  if (forms.length === 0) return;
  const flags = [
    "-r",
    "--devices=skip",
    "--text",
    "--only-matching",
    "--byte-offset",
    "--null",
    "--fixed-strings",
  ];
  const search = await execa("grep", [...flags, "--file=-", "--", ...folders], {
    input: forms.join("\n"),
    env: { LC_ALL: "C" },
    encoding: "latin1",
    reject: false,
  });
  // grep exits with 1 if nothing matches.
  if (search.exitCode !== 0 && search.exitCode !== 1)
    throw new Error(`Could not look for setupEnv in the setup's files: ${search.stderr || search.code}`);
  for (const [, path = "", offset, match = ""] of search.stdout.matchAll(/([^\0]+)\0(\d+):([^\n]*)\n?/g))
    await overwrite(Buffer.from(path, "latin1"), Number(offset), match.length, since);
}

/** An ordinary word such as `postgres` is left alone, since it would be found in every package. */
function secretsIn(name: string, value: string): string[] {
  const urls = value.split(/[\s,|]+/).filter(isUrl);
  const isToken = (word: string): boolean =>
    word.length >= SHORTEST_TOKEN && !/^[/.~-]|\s/.test(word) && !isDummy(word);
  // Some registries take their token as a part of the path.
  const inUrls = urls.flatMap((url) => [
    ...credentialsIn(url),
    ...url
      .split(/[/?&=]/)
      .slice(3)
      .filter(isToken),
  ]);
  const candidates = urls.length > 0 ? inUrls : looksSecret(name) || isToken(value) ? [value] : [];
  return candidates.filter((secret) => secret.length >= SHORTEST_SECRET && !/^[a-z]{1,15}$/.test(secret));
}

function isUrl(value: string): boolean {
  return /^https?:\/\/\S+$/i.test(value) && URL.canParse(value);
}

async function overwrite(path: Buffer, offset: number, length: number, since: number): Promise<void> {
  const { mode, ctimeMs } = await stat(path);
  if (ctimeMs < since) return;
  await chmod(path, mode | 0o200);
  const file = await open(path, "r+");
  await file.write("x".repeat(length), offset).finally(() => file.close());
  await chmod(path, mode);
}
