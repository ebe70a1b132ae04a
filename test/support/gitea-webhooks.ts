import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { WEBHOOK_EVENTS } from "../../src/platforms/gitea/webhooks/events.js";
import { until } from "../e2e/support/until.js";
import type { WebhookRouter } from "../stand-ins/github/webhooks.js";
import type { GiteaRepo } from "./gitea-repo.js";

interface Delivery {
  headers: Record<string, string>;
  body: string;
}

/** Receives a real Gitea's webhooks and passes them on unchanged, so that a test can wait for, drop or repeat them. */
export async function relayWebhooks(serviceUrl: () => string) {
  const secret = randomBytes(16).toString("hex");
  const deliveries: Delivery[] = [];
  let router: WebhookRouter = async (send) => {
    await send(serviceUrl());
  };
  let passedOn = Promise.resolve();
  let sendTest = (): Promise<unknown> => Promise.reject(new Error("The relay watches no repo."));
  const tests = { sent: 0, received: 0 };

  async function serve(request: IncomingMessage, response: ServerResponse) {
    const body = await text(request);
    response.end();
    const { before, after } = JSON.parse(body);
    if (request.headers["x-gitea-event"] === "push" && before === after) {
      tests.received += 1;
      return;
    }
    const headers = Object.entries(request.headers).filter(([name]) => /^(x-|content-type)/.test(name));
    const delivery = { headers: Object.fromEntries(headers) as Delivery["headers"], body };
    deliveries.push(delivery);
    passedOn = passedOn.then(() => router((url) => post(url, delivery)));
  }
  const server = createServer((request, response) => void serve(request, response));
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.address() as AddressInfo;

  /** Gitea sends webhooks in order, so those of earlier requests have come once a test delivery has. */
  async function settled() {
    const count = ++tests.sent;
    await sendTest();
    await until("Gitea's webhooks", () => tests.received >= count);
    await passedOn;
  }

  return {
    secret,
    settled,
    /** Each action on the repo will resolve once its webhooks were answered, as on the stand-ins. */
    async watch(repo: GiteaRepo) {
      const hook = await repo.addWebhook(`http://127.0.0.1:${port}/`, secret, WEBHOOK_EVENTS);
      sendTest = () => repo.api("POST", `/hooks/${hook}/tests`);
      repo.afterAction = settled;
    },
    route: (next: WebhookRouter) => void (router = next),
    async redeliverAll() {
      await settled();
      const statuses: number[] = [];
      for (const delivery of deliveries.slice()) statuses.push(await post(serviceUrl(), delivery));
      return statuses;
    },
    async stop() {
      server.close().closeAllConnections();
      await passedOn;
    },
  };
}

/** Gives the status of the answer, or 0 if the service is down. */
async function post(serviceUrl: string, delivery: Delivery) {
  const response = await fetch(`${serviceUrl}/webhooks/gitea`, { method: "POST", ...delivery }).catch(
    () => null,
  );
  await response?.body?.cancel();
  return response?.status ?? 0;
}
