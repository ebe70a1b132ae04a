import { LinearClient } from "@linear/sdk";
import { z } from "zod";
import { messageOf, SetupError } from "../../../common/errors.js";
import { TrackerClock } from "../../clock.js";
import { recordQuota, withRateLimit } from "../../quota.js";
import type { LinearAccess } from "../context.js";
import { withDeadline } from "./deadline.js";
import { classify, rateLimitError } from "./errors.js";
import type { GraphqlOperation } from "./operation.js";
import { withToken } from "./tokens.js";

const TIMEOUT_MS = 20_000;
const LIMITED_UNTIL = "linear:limited-until";

type QueryVariables = Record<string, unknown>;
export type LinearApi = <T>(
  operation: GraphqlOperation<T>,
  variables: QueryVariables,
  signal: AbortSignal,
) => Promise<T>;

interface ApiOptions extends LinearAccess {
  clock?: TrackerClock;
  timeoutMs?: number;
}

/** The client for Linear's GraphQL API. It authenticates, times out, and sends nothing while rate-limited. */
export function createApi(options: ApiOptions): LinearApi {
  const { config, shared, log, clock = new TrackerClock("linear", shared), timeoutMs = TIMEOUT_MS } = options;
  const { apiUrl, apiKey, oauth } = config;
  checkApiUrl(apiUrl);

  function using(kind: "apiKey" | "accessToken", credential: string): LinearApi {
    return async (operation, variables, signal) => {
      const sentAt = performance.now();
      // The SDK takes a signal for each client, not for each request.
      const { data, headers } = await withDeadline(timeoutMs, signal, (limited) =>
        new LinearClient({ apiUrl, [kind]: credential, signal: limited }).client.rawRequest(
          operation.query,
          variables,
        ),
      ).catch((error: unknown) => {
        signal.throwIfAborted();
        throw classify(error, operation.name, credential);
      });
      await clock.observe(headers?.get("date"), sentAt);
      const [remaining, limit] = ["remaining", "limit"].map((part) =>
        headers?.get(`x-ratelimit-requests-${part}`),
      );
      await recordQuota(shared, "linear", { remaining, limit });
      const result = operation.result.safeParse(data);
      if (result.success) return result.data;
      throw new Error(
        `Linear's answer to ${operation.name} was not as expected: ${z.prettifyError(result.error)}`,
      );
    };
  }

  function authenticated(): LinearApi {
    if (apiKey) return using("apiKey", apiKey);
    if (!oauth) throw new SetupError("Linear needs credentials. Set linear.apiKey or linear.oauth.");
    return (operation, variables, signal) =>
      withToken({ ...options, oauth, timeoutMs, signal }, (token) =>
        using("accessToken", token)(operation, variables, signal),
      );
  }

  const api = authenticated();
  return (...request) => withRateLimit({ shared, log }, LIMITED_UNTIL, rateLimitError, () => api(...request));
}

/** Applies the SDK's rule at start-up, before the client secret could travel in the clear. */
function checkApiUrl(apiUrl: string): void {
  try {
    new LinearClient({ apiUrl, apiKey: "unused" });
  } catch (error) {
    throw new SetupError(`linear.apiUrl must be an HTTPS URL, or HTTP on loopback: ${messageOf(error)}`);
  }
}
