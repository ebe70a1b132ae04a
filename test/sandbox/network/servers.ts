import { once } from "node:events";
import { createServer, type RequestListener } from "node:http";
import type { AddressInfo, Server } from "node:net";
import { onTestFinished } from "vitest";

export async function listening<Kind extends Server>(server: Kind) {
  onTestFinished(() => void server.close());
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.address() as AddressInfo;
  return { server, port, address: `127.0.0.1:${port}`, url: `http://127.0.0.1:${port}` };
}

export function httpServer(answer: RequestListener = (_request, response) => response.end("hello")) {
  return listening(createServer(answer));
}
