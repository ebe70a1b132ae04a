// A socket stays in the network namespace that created it. So a short-lived process in the sandbox creates the
// listening sockets and passes them to the service, which accepts the run's connections itself.
import type { ChildProcess } from "node:child_process";
import { Server, type Socket } from "node:net";
import type { HostPort } from "./allow-list.js";
import { MOST_CONNECTIONS } from "./upstream.js";

// ::1 is skipped on a machine without IPv6. So is a forwarded port that one of the checkout's services has taken. The
// first address is the proxy's, and a null message ends the list.
const LISTEN = `
const { once } = require("node:events");
(async () => {
  for (const [index, address] of JSON.parse(process.argv[1]).entries()) {
    const server = require("node:net").createServer();
    try { await once(server.listen(address), "listening"); } catch (error) {
      if (address.host === "::1" || (index > 0 && error.code === "EADDRINUSE")) continue;
      throw error;
    }
    process.send(index, server);
  }
  process.on("disconnect", () => process.exit()).send(null);
})();
`;

// The listener process must not get the run's variables, and the run must not inherit its IPC channel.
const ENTER = `
/usr/bin/env -i NODE_CHANNEL_FD=3 "$1" -e "$2" "$3" </dev/null || exit
shift 3
unset NODE_CHANNEL_FD NODE_CHANNEL_SERIALIZATION_MODE
exec "$@" 3>&-
`;

export interface BridgeListener extends HostPort {
  onConnection(this: void, socket: Socket): void;
}

/** Listens on addresses inside one run's network. */
export class Bridge {
  private readonly servers: Server[] = [];
  private readonly sockets = new Set<Socket>();
  private isClosed = false;

  constructor(private readonly listeners: BridgeListener[]) {}

  /** Goes between the sandbox's command and the program. The first process needs an IPC channel as descriptor 3. */
  get prefix(): string[] {
    const addresses = JSON.stringify(this.listeners.map(({ host, port }) => ({ host, port })));
    return ["/bin/sh", "-c", ENTER, "countersign-bridge", process.execPath, LISTEN, addresses];
  }

  /** The program starts only once `onReady` has returned. */
  attach(child: ChildProcess, onReady: () => void): void {
    child.on("message", (index, handle) => {
      const listener = typeof index === "number" ? this.listeners[index] : undefined;
      if (listener && handle instanceof Server) return this.accept(handle, listener);
      if (!this.isClosed) onReady();
      if (child.connected) child.disconnect();
    });
  }

  close(): void {
    this.isClosed = true;
    for (const server of this.servers) server.close();
    for (const socket of this.sockets) socket.destroy();
  }

  private accept(server: Server, { onConnection }: BridgeListener): void {
    if (this.isClosed) return void server.close();
    this.servers.push(server);
    // A failed accept looks like a refusal to the client, and the server keeps running.
    server.on("error", (error) => process.emitWarning(error));
    server.on("connection", (socket) => {
      if (this.sockets.size >= MOST_CONNECTIONS) return void socket.destroy();
      this.sockets.add(socket);
      socket.allowHalfOpen = true;
      socket.setNoDelay().once("close", () => this.sockets.delete(socket));
      socket.on("error", () => socket.destroy());
      onConnection(socket);
    });
  }
}
