import { createHmac, randomUUID } from "node:crypto";
import type { Payload } from "./payloads.js";

const ANSWER_WITHIN_MS = 5000;
const FIRST_RETRY_AFTER_MS = 60_000;

export interface SentWebhook {
  payload: Payload;
  deliveryId: string;
  sentAt: number;
  /** 0 where nothing answered in time, or there was nowhere to send it. */
  status: number;
}

/** Decides what becomes of one delivery. `send` gives the status of the answer, or 0 if there was none. */
export type Router = (send: (serviceUrl: string) => Promise<number>) => Promise<void>;

/** Signs, sends and remembers webhooks. */
export class Webhooks {
  readonly secret = `lin_wh_${randomUUID()}`;
  readonly sent: SentWebhook[] = [];
  serviceUrl: string | null = null;
  router: Router | null = null;
  readonly #webhookId = randomUUID();
  readonly #organizationId: string;
  readonly #reversed: boolean;
  readonly #inFlight = new Set<Promise<void>>();

  constructor(organizationId: string, reversed: boolean) {
    this.#organizationId = organizationId;
    this.#reversed = reversed;
  }

  /** Sends the webhooks of one action. Never rejects, so the webhook for an API write need not be awaited. */
  send(payloads: Payload[]): Promise<void> {
    const sending = this.#sendInTurn(this.#reversed ? payloads.toReversed() : payloads).finally(() =>
      this.#inFlight.delete(sending),
    );
    this.#inFlight.add(sending);
    return sending;
  }

  async settled(): Promise<void> {
    while (this.#inFlight.size > 0) await Promise.all(this.#inFlight);
  }

  /**
   * Linear does not document whether a retry gets a new timestamp and signature, so both are offered, and by
   * default they alternate. A fresh retry is stamped a minute later, under a new delivery id.
   */
  async redeliverAll(restamped?: boolean): Promise<number[]> {
    await this.settled();
    const statuses: number[] = [];
    for (const [index, { payload, deliveryId, sentAt }] of this.sent.slice().entries()) {
      const afresh = restamped ?? index % 2 === 0;
      statuses.push(
        await (afresh
          ? this.#deliver(payload, randomUUID(), sentAt + FIRST_RETRY_AFTER_MS)
          : this.#deliver(payload, deliveryId, sentAt)),
      );
    }
    return statuses;
  }

  async #sendInTurn(payloads: Payload[]): Promise<void> {
    for (const payload of payloads) {
      const webhook = { payload, deliveryId: randomUUID(), sentAt: Date.now(), status: 0 };
      this.sent.push(webhook);
      webhook.status = await this.#deliver(payload, webhook.deliveryId, webhook.sentAt);
    }
  }

  async #deliver(payload: Payload, deliveryId: string, sentAt: number): Promise<number> {
    let status = 0;
    const send = async (serviceUrl: string) =>
      (status = await this.#post(serviceUrl, payload, deliveryId, sentAt));
    if (this.router) await this.router(send);
    else if (this.serviceUrl !== null) await send(this.serviceUrl);
    return status;
  }

  async #post(
    serviceUrl: string,
    payload: Payload,
    deliveryId: string,
    webhookTimestamp: number,
  ): Promise<number> {
    const url = `${serviceUrl.replace(/\/$/, "")}/webhooks/linear`;
    const stamps = { organizationId: this.#organizationId, webhookId: this.#webhookId, webhookTimestamp };
    const body = JSON.stringify({ ...payload, ...stamps });
    const headers = {
      "content-type": "application/json; charset=utf-8",
      "user-agent": "Linear-Webhook",
      "linear-delivery": deliveryId,
      "linear-event": payload.type,
      "linear-signature": createHmac("sha256", this.secret).update(body).digest("hex"),
      "linear-timestamp": String(webhookTimestamp),
    };
    try {
      const signal = AbortSignal.timeout(ANSWER_WITHIN_MS);
      const response = await fetch(url, { method: "POST", headers, body, signal });
      await response.arrayBuffer();
      return response.status;
    } catch {
      return 0;
    }
  }
}
