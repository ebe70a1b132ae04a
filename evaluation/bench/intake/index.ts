import { keys } from "../../../src/store/keys.js";
import { flood, signedAssignments } from "../assignments.js";
import { createRig } from "../rig.js";
import { interleave, median, pairedRatio } from "../sampling.js";
import type { Trial } from "../trial.js";
import { startRival } from "./rivals.js";

const SLICE = 1024;

/** Webhooks a second on a `web` node, beside servers that store nothing. */
export async function benchIntake(trial: Trial): Promise<void> {
  const { report, closers, sized } = trial;
  const rig = await createRig(trial);
  const secret = rig.github.config.webhookSecret;
  const servers = await Promise.all([
    rig.start("web"),
    startRival("probot", [secret, rig.github.url, "app"], closers),
    startRival("probot", [secret, rig.github.url, "token"], closers),
    startRival("bare-fastify", [secret], closers),
  ]);
  const assignments = signedAssignments(secret, SLICE);
  const plan = { warmUp: 5, rounds: sized(30) };
  const [ours = [], probot = [], tokenProbot = [], bare = []] = await interleave(
    plan,
    servers.map(
      ({ url }) =>
        async () =>
          (await flood(url, assignments)).perSecond,
    ),
  );

  const sent = (plan.warmUp + plan.rounds) * SLICE;
  report.figure("Payload", assignments[0]?.body.length ?? NaN, "bytes");
  report.figure("Countersign, stored with fsync", median(ours), "/s");
  report.figure("Probot as an App, empty handler", median(probot), "/s");
  report.figure("Probot with a fixed token, empty handler", median(tokenProbot), "/s");
  report.figure("Fastify, signature only", median(bare), "/s");
  report.atLeast(1.2, "Against Probot as an App", pairedRatio(ours, probot), "x");
  report.figure("Against Probot with a fixed token", pairedRatio(ours, tokenProbot), "x");
  report.atLeast(0.45, "Against Fastify", pairedRatio(ours, bare), "x");
  report.atLeast(sent, "Stored", await rig.redis.xlen(keys.inbox));
  report.figure("Redis CPU for each", ((await rig.redisCpuMs()) * 1000) / sent, "µs");
}
