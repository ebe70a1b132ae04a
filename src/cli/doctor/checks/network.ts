import type { Redis } from "ioredis";
import { type Diagnosis, warning } from "../../../common/diagnosis.js";
import { parseDestination } from "../../../config/destinations.js";
import type { Config } from "../../../config/schema/settings.js";
import { allowLine, type RefusedHost } from "../../../dispatch/model/refused-hosts.js";
import { accessFor } from "../../../sandbox/network/access.js";
import { AllowList } from "../../../sandbox/network/allow-list.js";
import { listDispatches } from "../../../store/dispatches/queries.js";
import type { DoctorContext } from "../context.js";

const DISPATCHES_READ = 100;

/** Collects the hosts that recent dispatches were refused, except those that the config has since allowed. */
export async function noteRecentRefusals({ config, onRefused }: DoctorContext, redis: Redis): Promise<void> {
  const { items } = await listDispatches(redis, { limit: DISPATCHES_READ });
  for (const { round, target } of items) {
    const access = accessFor(config, config.repos[target?.repo ?? ""]);
    const list = new AllowList(access);
    for (const refused of access.open ? [] : (round.refusedHosts ?? [])) {
      const wanted = parseDestination(refused.entry ?? "");
      if (!wanted || !list.allowsName({ port: 443, ...wanted })) onRefused(refused);
    }
  }
}

export function diagnoseNetwork({ network, repos }: Config, refused: RefusedHost[]): Diagnosis[] {
  const isOpen = [network, ...Object.values(repos).map((repo) => repo.network)].includes("open");
  const line = allowLine(refused);
  const detail = `Runs were refused ${refused.map(({ host }) => host).join(", ")}.`;
  const fix = line
    ? `Add those that you trust to \`network.allow\`: ${line}`
    : "No setting allows the service itself or its Redis. Find out what tried.";
  const open =
    "With `network: open`, runs reach all that this machine can, the service and its Redis included.";
  return [
    ...(isOpen
      ? [warning("Network", open, "Use bubblewrap, and list what runs need in `network.allow`.")]
      : []),
    ...(refused.length > 0 ? [warning("Network", detail, fix)] : []),
  ];
}
