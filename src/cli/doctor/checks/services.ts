import type { Logger } from "pino";
import { diagnoseSafely, type Diagnosis, ok } from "../../../common/diagnosis.js";
import type { RepoConfig } from "../../../config/schema/settings.js";
import { findPostgres } from "../../../environment/services/postgres.js";
import { ensureRedisBinary } from "../../../redis-server/binary.js";

/** Looks for the program of each preset. Running the repo's checks is what starts the services. */
export async function diagnoseServices(
  repo: string,
  { services }: RepoConfig,
  log: Logger,
): Promise<Diagnosis[]> {
  const found: Diagnosis[] = [];
  for (const [name, service] of Object.entries(services)) {
    if (typeof service !== "string") continue;
    const subject = `${repo} service ${name}`;
    const diagnoses = await diagnoseSafely(subject, `Install ${service}.`, async () => {
      const path = service === "postgres" ? findPostgres() : (await ensureRedisBinary(log)).path;
      return ok(subject, `It uses ${path}.`);
    });
    found.push(...diagnoses);
  }
  return found;
}
