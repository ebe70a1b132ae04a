import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse, request as send } from "node:http";
import type { AddressInfo } from "node:net";
import { buffer } from "node:stream/consumers";

interface Trap {
  /** Matches the method, the path and the body, with a space between them. */
  request: RegExp;
  landed(cut: () => void): void;
}

/** Stands in front of a server on loopback, and can keep back the reply to a write that the server has made. */
export async function startReplyProxy(target: string) {
  const { origin, pathname } = new URL(target);
  const traps = new Set<Trap>();
  async function serve(request: IncomingMessage, response: ServerResponse) {
    const { method, url, headers } = request;
    const cut = () => void response.destroy();
    const body = await buffer(request).catch(cut);
    if (!body) return;
    const forwarded = send(`${origin}${url}`, { method, headers, agent: false }, (reply) => {
      const line = `${method} ${url} ${body.toString()}`;
      const trap = reply.statusCode! < 300 && [...traps].find((one) => one.request.test(line));
      if (!trap) return reply.on("error", cut).pipe(response.writeHead(reply.statusCode!, reply.headers));
      traps.delete(trap);
      reply.resume();
      trap.landed(cut);
    });
    forwarded.on("error", cut).end(body);
  }
  const server = createServer((request, response) => void serve(request, response));
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.address() as AddressInfo;

  return {
    /** Takes the place of `target`. */
    url: `http://127.0.0.1:${port}${pathname.replace(/\/$/, "")}`,
    /** The next such request succeeds and gets no reply. `landed` is given what cuts its connection. */
    withholdReply: (request: RegExp, landed: Trap["landed"]) => void traps.add({ request, landed }),
    stop: () => server.close().closeAllConnections(),
  };
}
