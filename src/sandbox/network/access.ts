import type { Config, RepoConfig } from "../../config/schema/settings.js";
import type { RefusedHost } from "../../dispatch/model/refused-hosts.js";

/** What a run may connect to, beyond the package registries that the gateway allows to all. */
export interface NetworkAccess {
  /** The run shares the host's network, and the other fields are ignored. */
  open: boolean;
  /** Entries as in `network.allow`. */
  allow: readonly string[];
  /** URLs that the operator has named. Their hosts are allowed whatever address they have. */
  endpoints: readonly string[];
  onRefused?: (refused: RefusedHost) => void;
}

/** Without `repo`, only the top-level `network` setting applies. */
export function accessFor(
  config: Pick<Config, "network">,
  repo?: Pick<RepoConfig, "network" | "install" | "setup">,
  onRefused?: NetworkAccess["onRefused"],
): NetworkAccess {
  const settings = [config.network, repo?.network];
  return {
    open: settings.includes("open"),
    allow: settings.flatMap((network) => (typeof network === "object" ? network.allow : [])),
    endpoints: [repo?.install?.run, repo?.setup].flatMap((command) => registriesIn(command ?? "")),
    onRefused,
  };
}

const REGISTRY_SETTING =
  /(?:registry|repository|index|index[-_]url|find[-_]links|mirror|goproxy|\s-i)(?:_url)?["' =]{1,5}(https?:\/\/[^"'\n;&]+)/gi;

/** The URLs that a command line or a list of settings gives as a package registry. */
export function registriesIn(text: string): string[] {
  return [...text.matchAll(REGISTRY_SETTING)]
    .flatMap(([, list = ""]) => leadingUrls(list))
    .filter((url) => URL.canParse(url));
}

/** A setting may list several URLs. On a command line, other arguments follow them. */
function leadingUrls(list: string): string[] {
  const words = list.split(/(?:[\s,|]|\\n)+/);
  const other = words.findIndex((word) => !/^https?:\/\//i.test(word));
  return other === -1 ? words : words.slice(0, other);
}
