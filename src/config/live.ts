import { valueFor } from "./platforms.js";
import type { Config } from "./schema/settings.js";

/** Connections, timers and the sandbox are made from these keys at start-up, so a reload leaves them as they are. */
export function restartOnlyValues(config: Config): Record<string, unknown> {
  const { server, redis, dataDir, platformKeys, limits, sandbox } = config;
  const sections = platformKeys.map((name) => [name, valueFor({ name }, config)] as const);
  return { server, redis, dataDir, ...Object.fromEntries(sections), limits, sandbox };
}

/** Holds a process's config. A change makes a new object, so a job that has taken `current` never sees it change. */
export class LiveConfig {
  constructor(private config: Config) {}

  get current(): Config {
    return this.config;
  }

  /** Every secret that this process has known, since a run that began before a reload may still print an old one. */
  get secrets(): string[] {
    return this.config.secrets;
  }

  replace(next: Config): void {
    const kept = restartOnlyValues(this.config);
    this.config = { ...next, ...kept, secrets: [...new Set([...this.secrets, ...next.secrets])] };
  }

  addSecrets(secrets: string[]): void {
    if (secrets.some((secret) => !this.secrets.includes(secret))) this.replace({ ...this.config, secrets });
  }
}
