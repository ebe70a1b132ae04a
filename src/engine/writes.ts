import { messageOf } from "../common/errors.js";
import { nextWrite } from "../store/pending-writes.js";
import { writesJobSchema } from "./jobs.js";
import type { Node } from "./node.js";
import { type JobContext, persevere } from "./persevere.js";

/** Sends one dispatch's tracker writes, in order, until none is left. */
export async function sendWrites({ redis, trackers, redact, log }: Node, context: JobContext): Promise<void> {
  const { dispatchId } = writesJobSchema.parse(context.job.data);
  for (;;) {
    const next = await nextWrite(redis, dispatchId);
    if (!next) return;
    const { id, issue, write } = next.pending;
    await persevere(context, {
      id,
      log: log.child({ issue: issue.identifier, write: write.kind }),
      attempt: async () => {
        await trackers.of(issue.tracker).write(issue, id, write, context.signal);
        await next.finish();
      },
      giveUp: (error) => next.setAside(redact(messageOf(error))),
    });
  }
}
