import { chmod, open, stat } from "node:fs/promises";
import { execa } from "execa";
import { formsOf } from "../secrets/known.js";
import { credentialsIn, looksSecret } from "../config/secrets.js";

const SHORTEST_SECRET = 8;
/** For a variable whose name does not say that it is a secret. */
const SHORTEST_TOKEN = 16;

/**
 * The same variables with nothing of worth in them. They stay, since some tools stop at a variable that is not set. A
 * URL keeps its host: without it, a tool would look for the team's private packages in a public registry.
 */
export function withheld(secrets: Record<string, string>): Record<string, string> {
  return Object.fromEntries(
    Object.entries(secrets).map(([name, value]) => [
      name,
      isUrl(value) ? `${new URL(value).origin}/` : "withheld",
    ]),
  );
}

/** Overwrites the secrets wherever the setup has written them, as in an `.npmrc`. No process of the run may be alive. */
export async function blankSecretsIn(folders: string[], secrets: Record<string, string>): Promise<void> {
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
  // 1 is for no match.
  if (search.exitCode !== 0 && search.exitCode !== 1)
    throw new Error(`Could not look for setupEnv in the setup's files: ${search.stderr || search.code}`);
  for (const [, path = "", offset, match = ""] of search.stdout.matchAll(/([^\0]+)\0(\d+):([^\n]*)\n?/g))
    await overwrite(Buffer.from(path, "latin1"), Number(offset), match.length);
}

/** An ordinary word such as `postgres` is left alone, since it would be found in every package. */
function secretsIn(name: string, value: string): string[] {
  const isToken = value.length >= SHORTEST_TOKEN && !/^[/.~-]|\s/.test(value);
  const candidates = isUrl(value) ? credentialsIn(value) : looksSecret(name) || isToken ? [value] : [];
  return candidates.filter((secret) => secret.length >= SHORTEST_SECRET && !/^[a-z]{1,15}$/.test(secret));
}

function isUrl(value: string): boolean {
  return /^https?:\/\/\S+$/i.test(value) && URL.canParse(value);
}

async function overwrite(path: Buffer, offset: number, length: number): Promise<void> {
  const { mode } = await stat(path);
  await chmod(path, mode | 0o200);
  const file = await open(path, "r+");
  await file.write("x".repeat(length), offset).finally(() => file.close());
  await chmod(path, mode);
}
