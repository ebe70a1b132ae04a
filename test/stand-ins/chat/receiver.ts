import { once } from "node:events";
import { createServer, type IncomingHttpHeaders } from "node:http";
import { text } from "node:stream/consumers";

interface Reply {
  status: number;
  body?: string;
  headers?: Record<string, string>;
}

/** `drop` loses the connection before the message is taken, `lose-reply` after; `hang` never answers. */
type Failure = Reply | "drop" | "lose-reply" | "hang";

export interface Receiver<Message> {
  url: string;
  /** Those that were accepted, oldest first. */
  messages(): Message[];
  onMessage(listener: (message: Message) => void): void;
  /** Each failure is used for one request, in order. */
  failNext(...failures: Failure[]): void;
  stop(): Promise<void>;
}

interface Rules<Message> {
  path: string;
  notFound: Reply;
  receive(body: string, headers: IncomingHttpHeaders, query: URLSearchParams): Reply & { message?: Message };
}

export async function startReceiver<Message>(rules: Rules<Message>): Promise<Receiver<Message>> {
  const messages: Message[] = [];
  const listeners: ((message: Message) => void)[] = [];
  const failures: Failure[] = [];

  function answer(
    body: string,
    headers: IncomingHttpHeaders,
    query: URLSearchParams,
  ): Reply | "drop" | "hang" {
    const failure = failures.shift();
    if (failure && failure !== "lose-reply") return failure;
    const { message, ...reply } = rules.receive(body, headers, query);
    if (message) {
      messages.push(message);
      for (const listener of listeners) listener(message);
    }
    return failure ? "drop" : reply;
  }

  const server = createServer((request, response) => {
    const [path, query] = (request.url ?? "").split("?");
    const isHook = request.method === "POST" && path === rules.path;
    text(request).then(
      (body) => {
        const reply = isHook ? answer(body, request.headers, new URLSearchParams(query)) : rules.notFound;
        if (reply === "drop") response.destroy();
        else if (reply !== "hang") response.writeHead(reply.status, reply.headers).end(reply.body);
      },
      () => response.destroy(),
    );
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const address = server.address();
  if (!address || typeof address === "string") throw new Error("The stand-in has no port.");

  return {
    url: `http://127.0.0.1:${address.port}${rules.path}`,
    messages: () => [...messages],
    onMessage: (listener) => void listeners.push(listener),
    failNext: (...next) => void failures.push(...next),
    async stop() {
      const closed = once(server.close(), "close");
      server.closeAllConnections();
      await closed;
    },
  };
}

export function parseJson(body: string): unknown {
  try {
    return JSON.parse(body);
  } catch {
    return undefined;
  }
}
