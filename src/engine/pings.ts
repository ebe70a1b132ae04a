import { messageOf, PermanentError } from "../common/errors.js";
import { createChannel } from "../notify/index.js";
import { claimOnce } from "../store/claims.js";
import { recordIgnored } from "../store/ignored.js";
import { channelKey, pingJobSchema } from "./jobs.js";
import type { Node } from "./node.js";
import { type JobContext, persevere } from "./persevere.js";

export async function sendPing({ config, redis, redact, log }: Node, context: JobContext): Promise<void> {
  const { channel, cause, ping } = pingJobSchema.parse(context.job.data);
  const issue = ping.issue.identifier;
  if (cause !== undefined && !(await claimOnce(redis, `ping:${channel}:${cause}`, ping.id))) return;
  await persevere(context, {
    id: ping.id,
    log: log.child({ issue, channel }),
    attempt: async () => {
      const settings = config.notify.find((candidate) => channelKey(candidate) === channel);
      if (!settings) throw new PermanentError("The channel is no longer in the config.");
      await createChannel(settings).send(ping, context.signal);
    },
    giveUp: (error) =>
      recordIgnored(redis, {
        at: Date.now(),
        issue,
        reason: "ping_failed",
        detail: redact(messageOf(error)),
      }),
  });
}
