// Answers every request with the same bytes from memory, so that the server is not what limits a download.
import { randomBytes } from "node:crypto";
import { readFileSync } from "node:fs";
import http from "node:http";
import https from "node:https";

const [bytes, identity] = process.argv.slice(2);
const body = randomBytes(Number(bytes));
const server = identity
  ? https.createServer(JSON.parse(readFileSync(identity, "utf8")))
  : http.createServer();
const PIECE = 256 * 1024;

server.on("request", (_request, response) => {
  let sent = 0;
  // In pieces, or all of it would be encrypted before any was sent.
  const send = () => {
    while (sent < body.length) if (!response.write(body.subarray(sent, (sent += PIECE)))) return;
    response.end();
  };
  response.writeHead(200, { "content-length": body.length }).on("drain", send);
  send();
});
server.listen(0, "127.0.0.1", () => {
  const { port } = /** @type {import("node:net").AddressInfo} */ (server.address());
  console.log(
    JSON.stringify({ url: `${identity ? "https" : "http"}://127.0.0.1:${port}`, msg: "listening" }),
  );
});
