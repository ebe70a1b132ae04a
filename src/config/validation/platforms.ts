import {
  hostNameOf,
  hostsIn,
  isHostedName,
  NO_HOST,
  type PlatformRules,
  setUpIn,
  valueFor,
} from "../platforms.js";
import { repoNamed } from "../repo-names.js";
import type { Settings } from "../schema/settings.js";
import type { Problem } from "./problems.js";

/** Finds what is wrong within each platform's section, and between the platforms and the repos and schedules. */
export function platformProblems(settings: Settings, platforms: PlatformRules[]): Problem[] {
  return [
    ...setUpIn(settings, platforms).flatMap((platform) => {
      const own = platform.section?.problemsIn?.(valueFor(platform, settings)) ?? [];
      const idle = isIdle(platform, settings) ? [{ path: [], message: whyIdle(platform, settings) }] : [];
      return [...own, ...idle].map(({ path, message }) => ({ path: [platform.name, ...path], message }));
    }),
    ...Object.keys(settings.repos).flatMap((name) => hostProblem(settings, name, platforms) ?? []),
    ...scheduleProblems(settings, platforms),
  ];
}

/** Whether an issue on the platform can lead to this repo. */
function reaches(
  { name, hostsRepos, section }: PlatformRules,
  { repos }: Settings,
  repo: string,
  hosts: string[],
): boolean {
  const settings = repos[repo];
  if (hostsRepos) return hostNameOf(repo, settings, hosts) === name;
  return settings !== undefined && !section?.route?.isEmptyIn(settings);
}

function isIdle({ name, section }: PlatformRules, { repos }: Settings): boolean {
  if (!section) return false;
  return Object.values(repos).every((repo) => section.route?.isEmptyIn(repo) ?? (repo.host ?? name) !== name);
}

function whyIdle(platform: PlatformRules, { repos }: Settings): string {
  const fix =
    Object.keys(repos).length === 0 && platform.hostsRepos
      ? "Add one under `repos`."
      : `Give one ${wayIn(platform)}.`;
  return `No ${platform.title} issue can reach a repo. ${fix}`;
}

function wayIn({ name, section }: PlatformRules): string {
  return section?.route
    ? `a route, such as \`${name}: ${section.route.example}\``
    : `the name owner/name, and \`host: ${name}\``;
}

function hostProblem(settings: Settings, name: string, platforms: PlatformRules[]): Problem | undefined {
  const hosts = hostsIn(settings, platforms);
  const { host, url } = settings.repos[name] ?? {};
  const at = (message: string, ...key: string[]): Problem => ({ path: ["repos", name, ...key], message });
  if (host === NO_HOST) return url ? undefined : at("There is nowhere to clone this from. Add `url`.");
  if (host !== undefined && !hosts.includes(host))
    return at(`There is no \`${host}\` section. Add one, or correct this.`, "host");
  if (hosts.length === 0) {
    const sections = platforms
      .filter(({ hostsRepos }) => hostsRepos)
      .map((platform) => `\`${platform.name}\``);
    return url
      ? undefined
      : at(`There is nowhere to clone this from. Add \`url\`, or a ${sections.join(" or ")} section.`);
  }
  if (!isHostedName(name)) {
    const title = platforms.find((platform) => platform.name === (host ?? hosts[0]))?.title;
    return url && !host
      ? undefined
      : at(`Name it owner/name, as on ${title}${host ? "" : ", or add `url`"}.`);
  }
  if (host !== undefined || hosts.length === 1) return undefined;
  return at(`Several code hosts are set up. Add ${hosts.map((one) => `\`host: ${one}\``).join(" or ")}.`);
}

function scheduleProblems(settings: Settings, platforms: PlatformRules[]): Problem[] {
  const hosts = hostsIn(settings, platforms);
  return Object.entries(settings.schedules).flatMap(([name, schedule]) => {
    const at = (key: string, message: string): Problem[] => [{ path: ["schedules", name, key], message }];
    const tracker = setUpIn(settings, platforms).find((platform) => platform.name === schedule.tracker);
    if (!tracker)
      return at(
        "tracker",
        `There is no \`${schedule.tracker}\` section. Add one, or choose another tracker.`,
      );
    const repo = repoNamed(settings.repos, schedule.repo);
    if (repo === undefined || reaches(tracker, settings, repo, hosts)) return [];
    return at("repo", `No ${tracker.title} issue can reach this repo. Give it ${wayIn(tracker)}.`);
  });
}
