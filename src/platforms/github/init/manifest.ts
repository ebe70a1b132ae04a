import { request } from "@octokit/request";
import { z } from "zod";
import { PermanentError, RateLimitError } from "../../../common/errors.js";
import { splitRepo } from "../../forge/names.js";
import { classify } from "../api/errors.js";
import { userSchema } from "../names.js";
import { EVENTS, PERMISSIONS, siteOf } from "../permissions.js";

// Registering an App from a manifest. None of these requests has a credential.

const TIMEOUT_MS = 30_000;
const LONGEST_NAME = 34;

export interface AppPlan {
  repo: string;
  apiUrl: string;
  /** Without one, the App has no webhook. */
  publicUrl: string | undefined;
  workflows: boolean;
}

const createdSchema = z.object({
  id: z.number(),
  html_url: z.url({ protocol: /^https?$/ }),
  pem: z.string(),
  webhook_secret: z.string().nullish(),
});
export type CreatedApp = z.infer<typeof createdSchema>;

export function manifestFor({ repo, apiUrl, publicUrl, workflows }: AppPlan, redirectUrl: string): object {
  const permissions = Object.fromEntries(PERMISSIONS.map(({ key, level }) => [key, level]));
  return {
    name: `countersign-${splitRepo(repo).owner}`.slice(0, LONGEST_NAME),
    url: `${siteOf(apiUrl)}/${repo}`,
    redirect_url: redirectUrl,
    public: false,
    default_permissions: { ...permissions, ...(workflows && { workflows: "write" }) },
    ...(publicUrl && {
      hook_attributes: { url: `${publicUrl}/webhooks/github` },
      default_events: Object.keys(EVENTS),
    }),
  };
}

/** A private App can be installed only on the account that owns it, so that must be the repo's owner. */
export async function registrationPage({ repo, apiUrl }: AppPlan): Promise<string> {
  const { owner } = splitRepo(repo);
  // A server in private mode rejects anonymous requests. Most of its repos belong to organisations.
  const account = await send(apiUrl, "GET /users/{value}", owner).catch(nullIfRejected);
  const isPerson = userSchema.safeParse(account).data?.type === "User";
  return `${siteOf(apiUrl)}${isPerson ? "" : `/organizations/${owner}`}/settings/apps/new`;
}

/** A code works once, within an hour. */
export async function exchangeManifestCode(apiUrl: string, code: string): Promise<CreatedApp> {
  return createdSchema.parse(await send(apiUrl, "POST /app-manifests/{value}/conversions", code));
}

function nullIfRejected(error: unknown): null {
  if (error instanceof PermanentError || error instanceof RateLimitError) return null;
  throw error;
}

async function send(baseUrl: string, route: string, value: string): Promise<unknown> {
  const options = { signal: AbortSignal.timeout(TIMEOUT_MS) };
  try {
    return (
      await request(route, { baseUrl, value, headers: { "user-agent": "countersign" }, request: options })
    ).data;
  } catch (error) {
    throw classify(error, route.replace("{value}", "…"), value);
  }
}
