// What loading a config needs to know about platforms. The caller passes in their descriptors.
import type { z } from "zod";
import type { RepoConfig } from "./schema/settings.js";
import type { Problem } from "./validation/problems.js";
import type { YamlFile } from "./yaml-file.js";

export const NO_HOST = "none";

export interface PlatformRules<Section = unknown> {
  /** Its key in the config, the `tracker` of its issues, and the last part of its webhook's path. */
  name: string;
  /** What people call it. */
  title: string;
  /** It is a code host too, and its issues belong to the repos that they are filed in. */
  hostsRepos: boolean;
  /** Absent if the platform is built in, and so always set up. */
  section?: SectionRules<Section>;
}

export interface SectionRules<Section> {
  schema: z.ZodType<Section>;
  description: string;
  /** For a tracker that hosts no repos: its key under a repo, which says which issues belong there. */
  route?: { schema: z.ZodType; example: string; isEmptyIn(repo: RepoConfig): boolean };
  secretsIn(section: Section): (string | undefined)[];
  /** Conflicts between keys that are each valid alone. Paths start inside the section. */
  problemsIn?(section: Section): Problem[];
  /** Replaces the paths of key files with their contents. */
  readKeyFiles?(section: Section, yaml: YamlFile): Promise<{ section: Section; files: string[] }>;
}

/** What the settings, a repo or a person has under a platform's name. */
export function valueFor({ name }: Pick<PlatformRules, "name">, owner: object): unknown {
  return Reflect.get(owner, name);
}

export function setUpIn<Rules extends PlatformRules>(settings: object, platforms: Rules[]): Rules[] {
  return platforms.filter((platform) => !platform.section || valueFor(platform, settings) !== undefined);
}

/** The names of the code hosts that the settings set up. */
export function hostsIn(settings: object, platforms: PlatformRules[]): string[] {
  return setUpIn(settings, platforms).flatMap(({ name, hostsRepos }) => (hostsRepos ? [name] : []));
}

/** The code host of a repo, given those that are set up. A host has only repos that are named `owner/name`. */
export function hostNameOf(
  name: string,
  repo: Pick<RepoConfig, "host"> | undefined,
  hosts: string[],
): string | undefined {
  if (repo?.host !== undefined) return repo.host === NO_HOST ? undefined : repo.host;
  return hosts.length === 1 && isHostedName(name) ? hosts[0] : undefined;
}

export function isHostedName(name: string): boolean {
  return name.split("/").length === 2;
}

/** For a section that takes one of two kinds of credential. */
export function eitherKey<Key extends string>(
  section: Partial<Record<Key, unknown>>,
  one: Key,
  other: Key,
): Problem[] {
  if (Boolean(section[one]) !== Boolean(section[other])) return [];
  if (section[one])
    return [{ path: [other], message: `Both \`${one}\` and \`${other}\` are set. Remove one.` }];
  return [{ path: [], message: `There are no credentials. Add \`${one}\` or \`${other}\`.` }];
}
