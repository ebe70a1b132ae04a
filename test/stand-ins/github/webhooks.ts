import { createHmac, randomBytes, randomUUID } from "node:crypto";
import type { Json } from "./shapes.js";

export interface Webhook {
  event: string;
  payload: Json;
  headers: Record<string, string>;
  body: string;
  /** The answer to each attempt; 0 where there was none. */
  statuses: number[];
}

export interface HeldDeliveries {
  /** Sends what was held, and returns the statuses. */
  release(order?: "as-made" | "reversed"): Promise<number[]>;
  /** Loses what was held. It can still be redelivered. */
  drop(): void;
}

/** Decides the fate of one delivery. Each call of `send` is an attempt, and gives the status of its answer. */
export type WebhookRouter = (send: (serviceUrl: string) => Promise<number>) => Promise<void>;

const ANSWER_WITHIN_MS = 10_000;

/** Signs and sends webhooks. Like GitHub, it never tries a failed one again by itself. */
export class WebhookSender {
  readonly secret = randomBytes(16).toString("hex");
  readonly all: Webhook[] = [];
  readonly #inFlight = new Set<Promise<number>>();
  #router: WebhookRouter | undefined;
  #held: Webhook[] | undefined;

  constructor(private readonly contentType: "json" | "form") {}

  route(router: WebhookRouter): void {
    this.#router = router;
  }

  /** Returns the status of the answer: 0 if there was none, or if the webhook is held. */
  async send(event: string, payload: unknown): Promise<number> {
    const json = JSON.stringify(payload);
    const form = this.contentType === "form";
    const body = form ? new URLSearchParams({ payload: json }).toString() : json;
    const headers = {
      "content-type": form ? "application/x-www-form-urlencoded" : "application/json",
      "user-agent": "GitHub-Hookshot/stand-in",
      "x-github-event": event,
      "x-github-delivery": randomUUID(),
      "x-github-hook-id": "1",
      "x-hub-signature-256": `sha256=${createHmac("sha256", this.secret).update(body).digest("hex")}`,
    };
    const webhook: Webhook = { event, payload: JSON.parse(json), headers, body, statuses: [] };
    this.all.push(webhook);
    if (!this.#held) return this.#deliver(webhook);
    this.#held.push(webhook);
    return 0;
  }

  hold(): HeldDeliveries {
    const held: Webhook[] = [];
    this.#held = held;
    return {
      release: (order) => {
        this.#held = undefined;
        return this.deliverEach(order === "reversed" ? held.toReversed() : held);
      },
      drop: () => {
        this.#held = undefined;
      },
    };
  }

  async deliverEach(webhooks: Webhook[]): Promise<number[]> {
    const statuses: number[] = [];
    for (const webhook of webhooks) statuses.push(await this.#deliver(webhook));
    return statuses;
  }

  async settled(): Promise<void> {
    await Promise.all(this.#inFlight);
  }

  async #deliver(webhook: Webhook): Promise<number> {
    let status = 0;
    await this.#router?.(async (serviceUrl) => (status = await this.#attempt(serviceUrl, webhook)));
    return status;
  }

  async #attempt(serviceUrl: string, webhook: Webhook): Promise<number> {
    const attempt = post(`${serviceUrl.replace(/\/$/, "")}/webhooks/github`, webhook);
    this.#inFlight.add(attempt);
    const status = await attempt;
    this.#inFlight.delete(attempt);
    webhook.statuses.push(status);
    return status;
  }
}

async function post(url: string, { headers, body }: Webhook): Promise<number> {
  try {
    const response = await fetch(url, {
      method: "POST",
      headers,
      body,
      signal: AbortSignal.timeout(ANSWER_WITHIN_MS),
    });
    await response.arrayBuffer();
    return response.status;
  } catch {
    // A service that is down is a case under test, and shows as this status.
    return 0;
  }
}
