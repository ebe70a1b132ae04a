import { once } from "node:events";
import { connect, createServer, type Server } from "node:net";

/**
 * Passes one node's connections on to Redis. `onSent` sees each command once it is on its way and before the
 * node can have the reply, which is a moment that no timer could hit.
 */
export async function tapWire(
  socket: string,
  redisSocket: string,
  onSent: (bytes: Buffer) => void,
): Promise<Server> {
  const server = createServer((node) => {
    const redis = connect(redisSocket);
    node.pipe(redis).pipe(node);
    node.on("data", onSent);
    // Either end may be killed, and the other must then see its connection go.
    node.on("error", () => redis.end()).on("close", () => redis.end().resume());
    redis.on("error", () => node.destroy()).on("close", () => node.destroy());
  });
  await once(server.listen(socket), "listening");
  return server;
}
