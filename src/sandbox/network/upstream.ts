// The gateway's own connections: straight to a host, or through the operator's proxy.
import { getEventListeners, once } from "node:events";
import http, { type ClientRequest, type IncomingMessage, type OutgoingHttpHeaders } from "node:http";
import { connect, isIP, type Socket } from "node:net";
import { unescape } from "node:querystring";
import type { Writable } from "node:stream";
import tls from "node:tls";
import { destinationOf, formatDestination, isLoopback } from "../../config/destinations.js";
import type { HostPort } from "./allow-list.js";
import { readsInto } from "./direct-reads.js";

const CONNECT_MS = 30_000;
/** The limit for one run. Each connection uses one of the service's file descriptors. */
export const MOST_CONNECTIONS = 500;
const HOP_BY_HOP = /^(?:connection|keep-alive|proxy-.*|te|trailer|upgrade)$/;

export interface UpstreamRoute extends HostPort {
  /** Where empty, the host's name is resolved as usual. */
  addresses: string[];
  proxy: URL | null;
}

export function proxyFor(
  { host, port }: HostPort,
  secure: boolean,
  env: Readonly<Record<string, string | undefined>>,
): URL | null {
  const setting = (name: string): string => env[name] || env[name.toUpperCase()] || "";
  const proxy = setting(secure ? "https_proxy" : "http_proxy") || setting("all_proxy");
  const isExempt = setting("no_proxy")
    .toLowerCase()
    .split(/[\s,]+/)
    .map((entry) => entry.replace(/^\*?\./, "").replace(new RegExp(`:${port}$`), ""))
    .some((entry) => entry === "*" || `.${host}`.endsWith(`.${entry}`));
  if (!proxy || isExempt || isLoopback(host)) return null;
  const url = proxy.includes("://") ? proxy : `http://${proxy}`;
  if (/^https?:/i.test(url) && URL.canParse(url)) return new URL(url);
  throw new Error("the proxy in the service's settings is not an http:// or https:// URL");
}

/** Passing `client` speeds up the tunnel, but the caller must then `splice` the two at once. */
export async function openTunnel(
  route: UpstreamRoute,
  signal: AbortSignal,
  client?: Writable,
): Promise<Socket> {
  const { proxy } = route;
  if (!proxy) return dial(route, signal, client);
  const socket = await dialProxy(proxy, signal);
  const path = formatDestination(route);
  const headers = { host: path, ...loginFor(proxy) };
  const request = http.request({ method: "CONNECT", path, headers, createConnection: () => socket }).end();
  const [{ statusCode }, , head] = (await once(request, "connect")) as [IncomingMessage, Socket, Buffer];
  if (statusCode !== 200) {
    socket.destroy();
    throw new Error(`the service's proxy answered ${statusCode}`);
  }
  if (head.length > 0) socket.unshift(head);
  return socket;
}

/** A request whose body is still to be written. */
export async function startRequest(
  route: UpstreamRoute,
  url: URL,
  { method, headers }: { method?: string; headers: OutgoingHttpHeaders },
  signal: AbortSignal,
): Promise<ClientRequest> {
  const secure = url.protocol === "https:";
  // Many proxies tunnel only to port 443, so plain HTTP is handed to them as it is.
  const via = secure ? null : route.proxy;
  const raw = await (via ? dialProxy(via, signal) : openTunnel(route, signal));
  const socket = secure ? secured(raw, route.host) : raw;
  return http.request({
    method,
    path: `${via ? url.origin : ""}${url.pathname}${url.search}`,
    // Another name in `Host` could lead to another site on the same server.
    headers: { ...endToEnd(headers), host: url.host, ...(via && loginFor(via)) },
    createConnection: () => socket,
  });
}

export function endToEnd(headers: OutgoingHttpHeaders): OutgoingHttpHeaders {
  return Object.fromEntries(Object.entries(headers).filter(([name]) => !HOP_BY_HOP.test(name)));
}

async function dial(
  { host, port, addresses }: Omit<UpstreamRoute, "proxy">,
  signal: AbortSignal,
  client?: Writable,
): Promise<Socket> {
  signal.throwIfAborted();
  // Each open connection adds one abort listener.
  if (getEventListeners(signal, "abort").length >= MOST_CONNECTIONS)
    throw new Error(`the run has ${MOST_CONNECTIONS} connections already`);
  const all = addresses.map((address) => ({ address, family: isIP(address) }));
  const socket: Socket = connect({
    host,
    port,
    allowHalfOpen: true,
    noDelay: true,
    autoSelectFamily: true,
    timeout: CONNECT_MS,
    onread: client && readsInto(client, () => socket.resume()),
    ...(all.length > 0 && { lookup: (_host, _options, found) => process.nextTick(found, null, all) }),
  });
  const end = (): void => void socket.destroy(new Error("the run has ended"));
  signal.addEventListener("abort", end);
  socket.once("close", () => signal.removeEventListener("abort", end));
  socket.once("timeout", () => socket.destroy(new Error("it did not answer")));
  // Prevents an unhandled error while the socket is between owners. Owners still get the event.
  socket.on("error", () => socket.destroy());
  await once(socket, "connect");
  return socket.setTimeout(0);
}

async function dialProxy(proxy: URL, signal: AbortSignal): Promise<Socket> {
  const target = destinationOf(proxy);
  const socket = await dial({ ...target, addresses: [] }, signal);
  return proxy.protocol === "https:" ? secured(socket, target.host) : socket;
}

function secured(socket: Socket, host: string): Socket {
  const secure = tls.connect({ socket, host, ...(!isIP(host) && { servername: host }) });
  return secure.on("error", () => secure.destroy());
}

function loginFor({ username, password }: URL): OutgoingHttpHeaders {
  const login = Buffer.from(`${unescape(username)}:${unescape(password)}`).toString("base64");
  return username ? { "proxy-authorization": `Basic ${login}` } : {};
}
