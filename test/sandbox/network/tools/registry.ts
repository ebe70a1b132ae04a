import { createServer, type RequestListener } from "node:http";
import { createServer as createSecureServer } from "node:https";
import type { Authority } from "../../../../scripts/authority.js";
import { listening } from "../servers.js";
import type { Pages } from "./packages.js";

/** The operator's proxy. It connects nowhere, and answers as whichever host it was asked for. */
export async function upstreamProxy(pages: Pages, authority: Authority) {
  const asked = new Set<string>();
  const { server, url } = await listening(
    createServer((_request, response) => response.writeHead(405).end()),
  );
  server.on("connect", ({ url: target = "" }, client) => {
    const host = target.replace(/:443$/, "");
    asked.add(host);
    const site = createSecureServer(
      authority.certify(host),
      serve(pages, (publicHost = host) => `https://${publicHost}`),
    );
    client.write("HTTP/1.1 200 OK\r\n\r\n");
    site.emit("connection", client);
  });
  return { url, asked };
}

/** Returns its URL. */
export async function loopbackMirror(pages: Pages, authority: Authority) {
  const server = createSecureServer(authority.certify("127.0.0.1"));
  const url = `https://${(await listening(server)).address}`;
  server.on(
    "request",
    serve(pages, () => url),
  );
  return url;
}

function serve(pages: Pages, originFor: (publicHost?: string) => string): RequestListener {
  return ({ url = "" }, response) => {
    const [path = ""] = url.split("?");
    const page = pages[path];
    if (page === undefined) return void response.writeHead(404).end();
    const body = typeof page === "function" ? page((to, publicHost) => originFor(publicHost) + to) : page;
    const type = path.endsWith("/") ? "text/html" : "application/octet-stream";
    response.writeHead(200, { "content-type": type, "content-length": Buffer.byteLength(body) }).end(body);
  };
}
