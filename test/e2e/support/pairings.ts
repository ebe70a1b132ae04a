import { startReplyProxy } from "../../support/reply-proxy.js";
import { onGitea } from "./on-gitea.js";
import { onGitHub, onLinear } from "./on-stand-ins.js";
import type { AnyHost, AnyTracker } from "./platform.js";
import type { ReadableIssue } from "./thread.js";
import { GOOD_WORK, ISSUE, passesAudit, startWorld, type WorldOptions } from "./world.js";

/** A tracker and a code host. A single name is both. */
export type Pairing = "github" | "gitea" | "linear to github" | "linear to gitea";

export const HOSTS: Pairing[] = ["github", "gitea"];
export const EACH_TRACKER: Pairing[] = [...HOSTS, "linear to github"];
export const PAIRINGS: Pairing[] = [...EACH_TRACKER, "linear to gitea"];

export type PairedWorld = Awaited<ReturnType<typeof startPairing>>;

/**
 * `startWorld` with only these platforms set up, each behind the same interface. With `proxied`, the service reaches
 * them through `proxies`. Only a `*.platforms.test.ts` can use Gitea.
 */
export async function startPairing(
  pairing: Pairing,
  options: Omit<WorldOptions, "tracker"> & { proxied?: boolean } = {},
) {
  const world = await startWorld({ ...options, idle: true });
  const host: AnyHost & AnyTracker = pairing.endsWith("gitea")
    ? await onGitea(world, options.files)
    : onGitHub(world);
  const tracker: AnyTracker = pairing.startsWith("linear") ? onLinear(world) : host;
  const platforms = [...new Set([tracker, host])];

  const { linear: route, ...repo } = world.settings.repos["acme/api"];
  const repos = { [host.repo]: { ...repo, ...(tracker !== host && { linear: route }) } };
  Object.assign(world.settings, { github: undefined, linear: undefined, repos }, options.config);
  const proxies: Record<string, Awaited<ReturnType<typeof startReplyProxy>>> = {};
  for (const { name, config, urlKey } of platforms) {
    world.settings[name] = config;
    if (!options.proxied) continue;
    const proxy = (proxies[name] = await startReplyProxy(config[urlKey]));
    world.closers.add(async () => proxy.stop());
    world.settings[name] = { ...config, [urlKey]: proxy.url };
  }
  await world.configure();

  /** Also waits for the webhooks that echo the bot's last writes. */
  async function quiet() {
    await world.quiet();
    for (const platform of platforms) await platform.settled?.();
    await world.quiet();
  }

  return {
    ...world,
    tracker,
    host,
    platforms,
    proxies,
    remote: host.remote,
    service: options.idle ? undefined : await world.start(),
    quiet,
    /** Needs `proxied`. The next merge succeeds, and `landed` is given what cuts its connection instead of a reply. */
    loseMergeReply: (landed = (cut: () => void) => cut()) =>
      proxies[host.name]!.withholdReply(/^(PUT|POST) \S+\/pulls\/\d+\/merge /, landed),
    open: async (issue: Parameters<AnyTracker["openIssue"]>[0] = ISSUE) =>
      world.follow(await tracker.openIssue(issue)),
    async ignored(issue: ReadableIssue) {
      await quiet();
      return world.ignored(issue);
    },
  };
}

/** The start of a story about a pull request: an issue is assigned, and its work passes the audit. */
export async function deliver(world: PairedWorld, work = GOOD_WORK) {
  const issue = await world.open();
  await issue.assign();
  (await world.worker()).does(work);
  const done = await passesAudit(world, issue);
  await world.quiet();
  const { number } = (await world.host.pullRequests()).at(-1)!;
  const pull = world.host.pullRequest(number);
  return { issue, done, branch: done.branch!, pull, conversation: world.follow(pull.conversation) };
}
