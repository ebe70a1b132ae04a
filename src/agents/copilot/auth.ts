import type { ProviderAuth } from "../access/credentials.js";
import type { Environment } from "../cli/program.js";

/** The CLI also takes `GH_TOKEN` and `GITHUB_TOKEN`, but the service's are for the tracker and never passed on. */
export const AUTH: ProviderAuth = {
  credentials: ["COPILOT_GITHUB_TOKEN", "COPILOT_PROVIDER_API_KEY", "COPILOT_PROVIDER_BEARER_TOKEN"],
  relatedVariables: ["COPILOT_GH_HOST", "COPILOT_PROVIDER_BASE_URL", "COPILOT_PROVIDER_TYPE"],
  reserved: /^(?:COPILOT_|GITHUB_COPILOT_|GITHUB_TOKEN$|GH_(?:TOKEN|HOST)$)/,
};

/** `AUTH` with its endpoints, which depend on whose models are used. */
export function authFor(env: Environment): ProviderAuth {
  const provider = env.COPILOT_PROVIDER_BASE_URL;
  if (provider) {
    const credentials = ["COPILOT_PROVIDER_API_KEY", "COPILOT_PROVIDER_BEARER_TOKEN"];
    return { ...AUTH, endpoints: [{ variable: "COPILOT_PROVIDER_BASE_URL", url: provider, credentials }] };
  }
  const host = (env.COPILOT_GH_HOST || "github.com").replace(/^https?:\/\/|\/$/g, "");
  const models = host === "github.com" ? "api.githubcopilot.com" : `copilot-api.${host}`;
  const credentials = ["COPILOT_GITHUB_TOKEN"];
  return {
    ...AUTH,
    endpoints: [
      {
        variable: "COPILOT_API_URL",
        url: `https://${models}`,
        credentials,
        alsoAllowed: /^POST \/(?:auto|models\/session(?:\/intent)?)$/,
      },
      // The token may also open the user's repositories, so only these requests are relayed.
      {
        variable: "COPILOT_DEBUG_GITHUB_API_URL",
        url: `https://api.${host}`,
        credentials,
        alsoAllowed:
          /^GET \/copilot_internal\/(?:user|managed_settings|team_customizations|content_exclusion)$/,
      },
    ],
    loginHosts: [`api.${host}`, models, "*.githubcopilot.com"],
    optionalHosts: [`api.${host}`],
  };
}
