import type { Redis } from "ioredis";
import { z } from "zod";
import { type Diagnosis, failure, ok, warning } from "../../../common/diagnosis.js";
import { shorten } from "../../../common/text.js";
import { formatDuration } from "../../../common/units.js";
import { setUpIn, valueFor } from "../../../config/platforms.js";
import type { Config } from "../../../config/schema/settings.js";
import type { Platform } from "../../../platforms/platform.js";
import { PLATFORMS } from "../../../platforms/registry.js";
import { listIgnored } from "../../../store/ignored.js";
import { lastWebhooks } from "../../../store/webhook-times.js";

const signedSchema = z.object({ webhookSecret: z.string().optional() });
const IGNORED_SHOWN = 5;

/** When each tracker was last heard from, and why the latest events led to nothing. */
export async function diagnoseIntake(config: Config, redis: Redis): Promise<Diagnosis[]> {
  const found: Diagnosis[] = [];
  for (const platform of setUpIn(config, PLATFORMS).filter(({ section }) => section))
    found.push(diagnoseWebhooks(config, platform, await lastWebhooks(redis, platform.name)));
  if (found.length === 0) {
    const fix = `To take issues, add a ${config.platformKeys.map((key) => `\`${key}\``).join(" or ")} section.`;
    return [warning("Trackers", "There is none, so only the API and schedules can start work.", fix)];
  }
  const ignored = await listIgnored(redis, { limit: IGNORED_SHOWN });
  const lines = ignored.map(
    ({ at, issue, reason, detail }) =>
      `${timeOf(at)} ${issue ?? "(no issue)"} ${reason}: ${shorten(detail.replace(/\s+/g, " "), 200)}`,
  );
  const heading = lines.length > 0 ? "The latest, from `countersign list --ignored`:" : "None.";
  return [...found, ok("Ignored events", [heading, ...lines].join("\n"))];
}

function diagnoseWebhooks(
  config: Config,
  platform: Platform,
  { good, bad }: Awaited<ReturnType<typeof lastWebhooks>>,
): Diagnosis {
  const { name: tracker, title, doctor } = platform;
  const section = valueFor(platform, config);
  const subject = `${title} webhooks`;
  const refusal = bad === null ? "" : ` The last with a bad signature came at ${timeOf(bad)}.`;
  if (signedSchema.parse(section).webhookSecret === undefined) {
    const detail = `Not in use. The sweep looks every ${formatDuration(config.limits.sweep)}.`;
    if (bad === null) return ok(subject, detail);
    return warning(subject, detail + refusal, `Set ${tracker}.webhookSecret, or delete the webhook.`);
  }
  const arrival = good === null ? "None has been accepted yet." : `The last came at ${timeOf(good)}.`;
  if (bad !== null && bad > (good ?? 0)) {
    const fix = `Make ${tracker}.webhookSecret the same as the secret on ${title}, restart, and comment on an issue.`;
    return failure(subject, arrival + refusal, fix);
  }
  if (good !== null) return ok(subject, arrival + refusal);
  const url = `${config.server.publicUrl ?? "https://YOUR-HOST"}/webhooks/${tracker}`;
  const fix = `Start the service and comment on an issue. If none comes, check that ${title} can reach ${url}`;
  return warning(subject, arrival, [fix, doctor?.webhookAdvice?.(section)].filter(Boolean).join("\n"));
}

function timeOf(at: number): string {
  return `${new Date(at).toISOString().slice(0, 19).replace("T", " ")} UTC`;
}
