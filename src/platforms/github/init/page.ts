import Fastify from "fastify";
import { escapeHtml } from "../../../common/text.js";

/** One try at registering an App. */
export interface Registration {
  /** Proves that a redirect belongs to this try. */
  state: string;
  /** The page that posts the manifest, given where GitHub is to send the browser afterwards. */
  form(redirectUrl: string): string;
  /** Saves the App, and gives the page that installs it. */
  complete(code: string): Promise<string>;
}

export const WRONG_ADDRESS = "That address is not from this run of countersign init, or has no code.";

export function formPage(action: string, manifest: object): string {
  const quoted = (text: string): string => `'${escapeHtml(text).replaceAll("'", "&#39;")}'`;
  return (
    "<!doctype html><meta charset=utf-8><title>Countersign</title>" +
    `<form method=post action=${quoted(action)}>` +
    `<input type=hidden name=manifest value=${quoted(JSON.stringify(manifest))}>` +
    "<button>Continue to GitHub</button></form><script>document.forms[0].submit()</script>"
  );
}

/** The code in the address that GitHub sent the browser to, if its state is this run's. */
export function codeIn(address: string, state: string): string | null {
  const query = new URLSearchParams(address.trim().split("?")[1]);
  return query.get("state") === state ? query.get("code") : null;
}

/** Serves the form on loopback until GitHub has sent the browser back, or `signal` aborts. */
export async function serveRegistration(
  registration: Registration,
  announce: (url: string) => void,
  signal: AbortSignal,
): Promise<void> {
  const { state } = registration;
  const server = Fastify({ forceCloseConnections: true });
  let completion: Promise<string> | undefined;
  const ended = new Promise<void>((resolve) => {
    signal.addEventListener("abort", () => resolve());
    // The path is a secret, or any user of this machine could learn the state and plant an App of their own.
    server.get(`/${state}`, (_request, reply) =>
      reply.type("text/html").send(registration.form(`${server.listeningOrigin}/created`)),
    );
    server.get("/created", async (request, reply) => {
      const code = codeIn(request.url, state);
      if (!code) return reply.code(400).send(WRONG_ADDRESS);
      reply.raw.once("close", resolve);
      return (completion ??= registration.complete(code)).then(
        (next) => reply.redirect(next),
        () => reply.code(502).send("That did not work. The terminal says why."),
      );
    });
  });
  try {
    announce(`${await server.listen({ host: "127.0.0.1", port: 0 })}/${state}`);
    if (!signal.aborted) await ended;
    // GitHub gives the key only once, so an exchange that has begun outlasts Ctrl-C.
    await completion;
    signal.throwIfAborted();
  } finally {
    await server.close();
  }
}
