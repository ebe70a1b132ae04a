import { type ConfigUse, readConfig } from "../config/load.js";
import { type Config, settingsSchemaFor } from "../config/schema/settings.js";
import { PLATFORMS } from "../platforms/registry.js";

export const settingsSchema = settingsSchemaFor(PLATFORMS);

export function loadConfig(
  file: string,
  environment: Record<string, string | undefined>,
  use?: ConfigUse,
): Promise<Config> {
  return readConfig(PLATFORMS, file, environment, use);
}
