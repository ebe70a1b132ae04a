import { forbidden, internalError, rateLimited, unauthenticated } from "./errors.js";

export interface Reply {
  status: number;
  headers?: Record<string, string>;
  /** A string goes out as HTML, as it would from a proxy. */
  body: object | string;
}

export interface Fault {
  /** A root field such as `commentCreate`, or `token`, or `read-issue`. Any request, if left out. */
  on?: string;
  /** `outage` (the default) is a 503. `forbidden` and `internal` are errors inside an HTTP 200. */
  as?: "outage" | "dropped" | "silence" | "forbidden" | "internal" | "unauthenticated" | RateLimit;
  times?: number;
  when?: "before" | "after";
}

/** Linear has been seen to answer 400 with reset headers alone, and is said to answer 429 with Retry-After. */
interface RateLimit {
  resetInMs: number;
  status?: 400 | 429;
}

export type Outcome = Reply | "dropped" | "silence";

export type ChooseFault = (request: { method: string; name: string }) => keyof typeof CHOICES | undefined;

const CHOICES = {
  "rate-limit": { as: { resetInMs: 1000 } },
  error: { as: "outage" },
  "lost-reply": { as: "dropped", when: "after" },
} satisfies Record<string, Fault>;

export class Faults {
  choose: ChooseFault = () => undefined;
  readonly #pending: (Fault & { times: number })[] = [];

  add(fault: Fault): void {
    this.#pending.push({ ...fault, times: fault.times ?? 1 });
  }

  /** Does the work of a request that goes by `names`, unless a fault comes first. */
  apply(names: string[], work: () => Reply): Outcome {
    const fault = this.#next(names);
    if (!fault) return work();
    if (fault.when === "after") work();
    return outcomeOf(fault.as ?? "outage");
  }

  #next(names: string[]): Fault | undefined {
    const fault = this.#pending.find(
      ({ on, times }) => times > 0 && (on === undefined || names.includes(on)),
    );
    if (fault) {
      fault.times -= 1;
      return fault;
    }
    const choice = this.choose({ method: "POST", name: names[0] ?? "" });
    return choice && CHOICES[choice];
  }
}

function outcomeOf(kind: NonNullable<Fault["as"]>): Outcome {
  if (kind === "dropped" || kind === "silence") return kind;
  if (kind === "outage") return { status: 503, body: "<h1>Service Unavailable</h1>" };
  if (kind === "unauthenticated") return { status: 401, body: { errors: [unauthenticated()] } };
  if (kind === "forbidden") return { status: 200, body: { data: null, errors: [forbidden("Forbidden")] } };
  if (kind === "internal") return { status: 200, body: { data: null, errors: [internalError()] } };

  const { resetInMs, status = 400 } = kind;
  const headers = {
    "x-ratelimit-requests-limit": "2500",
    "x-ratelimit-requests-remaining": "0",
    "x-ratelimit-requests-reset": String(Date.now() + resetInMs),
    "x-ratelimit-complexity-limit": "3000000",
    "x-ratelimit-complexity-remaining": "2900000",
    "x-ratelimit-complexity-reset": String(Date.now() + 3_600_000),
    ...(status === 429 && { "retry-after": String(Math.ceil(resetInMs / 1000)) }),
  };
  return { status, headers, body: { errors: [rateLimited()] } };
}
