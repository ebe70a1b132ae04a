import { existsSync } from "node:fs";
import { access, constants, stat, statfs } from "node:fs/promises";
import { dirname, join } from "node:path";
import { diagnoseSafely, type Diagnosis, failure, ok, warning } from "../../../common/diagnosis.js";
import type { Config } from "../../../config/schema/settings.js";

const OTHERS_MAY_READ = 0o044;

export async function diagnoseFiles(config: Config): Promise<Diagnosis[]> {
  const fix = `Let this user write to ${config.dataDir}, or choose another \`dataDir\`.`;
  return [
    ok("Config", `${config.file} is valid.`),
    ...(await diagnoseSecrets(join(dirname(config.file), ".env"))),
    ...(await diagnoseSafely("Disk", fix, () => diagnoseDisk(config))),
  ];
}

async function diagnoseSecrets(file: string): Promise<Diagnosis[]> {
  if (!existsSync(file)) return [];
  const stats = await stat(file);
  if (!stats.isFile() || (stats.mode & OTHERS_MAY_READ) === 0) return [];
  return [warning("Config", `Other users can read ${file}.`, `Run: chmod 600 ${file}`)];
}

async function diagnoseDisk({ dataDir, limits }: Config): Promise<Diagnosis> {
  let folder = dataDir;
  while (!existsSync(folder)) folder = dirname(folder);
  await access(`${folder}/`, constants.W_OK);
  const { bavail, bsize } = await statfs(folder);
  const freeMb = Math.floor((bavail * bsize) / 2 ** 20);
  const detail = `${dataDir} has ${freeMb.toLocaleString("en")} MB free.`;
  if (freeMb >= limits.freeDiskMb) return ok("Disk", detail);
  return failure("Disk", detail, `Free some space: no agent runs with less than ${limits.freeDiskMb} MB.`);
}
