import { createHash, randomBytes } from "node:crypto";
import { once } from "node:events";
import { connect, createServer, type Socket } from "node:net";
import { setImmediate as nextTurn } from "node:timers/promises";
import { expect, onTestFinished, test } from "vitest";
import { createProxy } from "../../../src/sandbox/network/proxy.js";
import { listening } from "./servers.js";

const ESTABLISHED = "HTTP/1.1 200 Connection established\r\n\r\n";

async function tunnelTo(serve: (socket: Socket) => void) {
  const site = await listening(createServer({ allowHalfOpen: true }, serve));
  const ended = new AbortController();
  onTestFinished(() => ended.abort());
  const routeTo = async () => ({ host: "127.0.0.1", port: site.port, addresses: [], proxy: null });
  const proxy = await listening(createProxy(routeTo, ended.signal));
  // As the bridge does for the connections that it hands over.
  proxy.server.on("connection", (socket) => socket.on("error", () => socket.destroy()));
  const client = connect(proxy.port, "127.0.0.1");
  onTestFinished(() => void client.destroy());
  client.write(`CONNECT ${site.address} HTTP/1.1\r\nhost: ${site.address}\r\n\r\n`);
  return client;
}

test("a client that is slower than a server which speaks first gets every byte, in order", async () => {
  const data = randomBytes(40_000_000);
  const received = createHash("sha256");
  for await (const chunk of await tunnelTo((socket) => socket.end(data))) {
    received.update(chunk);
    await nextTurn();
  }
  expect(received.digest("hex")).toBe(createHash("sha256").update(ESTABLISHED).update(data).digest("hex"));
});

test("a client that reads nothing holds the server back, and its leaving ends the connection", async () => {
  const [piece, most] = [Buffer.alloc(1_000_000), 300];
  let sent = 0;
  let isClosed = false;
  const client = await tunnelTo((socket) => {
    const send = (error?: Error | null) => {
      if (!error && ++sent < most) socket.write(piece, send);
    };
    socket.on("error", () => socket.destroy()).on("close", () => (isClosed = true));
    send();
  });
  await once(client, "readable");
  // Each turn of the event loop would carry another piece.
  for (let turn = 0; turn < 10 * most; turn += 1) await nextTurn();
  expect(sent).toBeLessThan(most / 3);
  client.destroy();
  await expect.poll(() => isClosed, { timeout: 30_000 }).toBe(true);
});

test("a server that resets the connection ends the client's", async () => {
  const client = await tunnelTo((socket) => socket.once("data", () => socket.resetAndDestroy()));
  expect(String(await once(client, "data"))).toBe(ESTABLISHED);
  client.write("hello");
  await once(client, "close");
});
