import { createHash } from "node:crypto";
import { readFile } from "node:fs/promises";
import type { Socket } from "node:net";
import { join } from "node:path";
import type { FastifyInstance } from "fastify";

const FILES = {
  "index.html": "text/html; charset=utf-8",
  "app.js": "text/javascript; charset=utf-8",
  "style.css": "text/css; charset=utf-8",
  "icon.svg": "image/svg+xml",
};

const HEADERS = {
  "content-security-policy": [
    "default-src 'none'",
    "script-src 'self'",
    "style-src 'self'",
    "img-src 'self'",
    "connect-src 'self'",
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
    "require-trusted-types-for 'script'",
  ].join("; "),
  "x-content-type-options": "nosniff",
  "referrer-policy": "no-referrer",
  "cross-origin-opener-policy": "same-origin",
  "cache-control": "no-cache",
};

/** Serves the static files, which are not loaded or bundled until a browser asks for one. */
export function pageRoutes(app: FastifyInstance): void {
  let bundled: Promise<Map<string, Uint8Array>> | undefined;

  async function contentsOf(name: string): Promise<Uint8Array> {
    const runsFromSource = import.meta.filename.endsWith(".ts");
    bundled ??= runsFromSource ? import("./bundle.js").then((bundle) => bundle.bundleDashboard()) : undefined;
    return (await bundled)?.get(name) ?? readFile(join(import.meta.dirname, "../../dashboard", name));
  }

  for (const [name, type] of Object.entries(FILES)) {
    app.get(name === "index.html" ? "/" : `/${name}`, async (request, reply) => {
      const contents = await contentsOf(name);
      const etag = `"${createHash("sha256").update(contents).digest("base64url")}"`;
      void reply.headers({ ...HEADERS, etag });
      return request.headers["if-none-match"]?.includes(etag)
        ? reply.code(304).send()
        : reply.type(type).send(contents);
    });
  }
  dropUnusedConnectionsAtClose(app);
}

/** A browser opens connections ahead of need, and Node would wait for their first request before it closed. */
function dropUnusedConnectionsAtClose(app: FastifyInstance): void {
  const sockets = new Set<Socket>();
  app.server.on("connection", (socket) => {
    sockets.add(socket);
    socket.once("close", () => sockets.delete(socket));
  });
  app.addHook("preClose", async () => {
    for (const socket of sockets) if (socket.bytesRead === 0) socket.destroy();
  });
}
