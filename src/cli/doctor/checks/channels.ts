import { randomUUID } from "node:crypto";
import { diagnoseSafely, type Diagnosis, ok, skipped } from "../../../common/diagnosis.js";
import { pingSchema } from "../../../escalation/channels/channel.js";
import { createChannel } from "../../../escalation/channels/index.js";
import type { DoctorContext } from "../context.js";

export async function diagnoseChannels(
  { config, signal }: DoctorContext,
  send: boolean,
): Promise<Diagnosis[]> {
  const { notify, server } = config;
  if (notify.length === 0) return [skipped("Pings", "There is no channel under `notify`.")];
  if (!send) return [skipped("Pings", "Add --ping to send a test to each channel.")];

  const url = server.publicUrl ?? `http://localhost:${server.port}`;
  const tests = notify.map((settings, index) => {
    const subject = `Ping ${index + 1} (${settings.kind})`;
    const ping = pingSchema.parse({
      id: `test-${randomUUID()}`,
      kind: "alert",
      at: Date.now(),
      dispatch: "test",
      state: "waiting",
      issue: { identifier: "countersign doctor", title: "Test ping", url },
      reason: null,
      summary: "This channel works. There is nothing to do.",
      gaps: [],
      next: null,
      pullRequest: null,
    });
    return diagnoseSafely(subject, `Check notify[${index}] and this machine's network.`, async () => {
      const channel = createChannel(settings);
      await channel.send(ping, [], signal);
      if (settings.kind !== "pagerduty") return ok(subject, "A test was delivered.");
      await channel.send({ ...ping, kind: "resolved" }, [], signal);
      return ok(subject, "A test alert was raised and resolved.");
    });
  });
  return (await Promise.all(tests)).flat();
}
