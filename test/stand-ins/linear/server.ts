import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import { text } from "node:stream/consumers";
import {
  buildSchema,
  type DocumentNode,
  executeSync,
  getOperationAST,
  Kind,
  parse,
  validate,
  visit,
} from "graphql";
import { z } from "zod";
import type { Auth } from "./auth.js";
import { complexityOf, MOST_COMPLEXITY } from "./complexity.js";
import { unauthenticated } from "./errors.js";
import type { Faults, Outcome, Reply } from "./faults.js";
import { SDL } from "./schema.js";

const requestSchema = z.object({ query: z.string(), variables: z.record(z.string(), z.unknown()).nullish() });

export interface LoggedRequest {
  /** The root fields asked for, joined by commas, or `token`. */
  operation: string;
  variables: Record<string, unknown>;
  /** 0 where no answer was given. */
  status: number;
  /** Whether it added a comment, an activity or an attachment, even if the reply was lost. */
  created: boolean;
}

interface Parts {
  auth: Auth;
  faults: Faults;
  resolvers: object;
  /** How many things the API has created so far. */
  creations: () => number;
}

export async function serveApi({ auth, faults, resolvers, creations }: Parts) {
  const schema = buildSchema(SDL);
  const requests: LoggedRequest[] = [];
  const uploads = new Map<string, Buffer>();

  function logged(operation: string, variables: LoggedRequest["variables"], handle: () => Outcome): Outcome {
    const before = creations();
    const outcome = handle();
    const status = typeof outcome === "string" ? 0 : outcome.status;
    requests.push({ operation, variables, status, created: creations() > before });
    return outcome;
  }

  function run(document: DocumentNode, variableValues: LoggedRequest["variables"]): Reply {
    const problems = validate(schema, document);
    if (problems.length > 0) return badRequest("GRAPHQL_VALIDATION_FAILED", problems);
    if (complexityOf(getOperationAST(document)?.selectionSet) > MOST_COMPLEXITY) {
      return badRequest("INPUT_ERROR", [{ message: "Query too complex" }]);
    }
    const result = executeSync({ schema, document, variableValues, rootValue: resolvers });
    return "data" in result
      ? { status: 200, body: result }
      : badRequest("BAD_USER_INPUT", result.errors ?? []);
  }

  function serveUpload({ url = "", headers }: IncomingMessage): Outcome {
    if (!auth.accepts(headers.authorization)) return { status: 401, body: "Unauthorized" };
    const body = uploads.get(url);
    return faults.apply(["upload"], () =>
      body ? { status: 200, body } : { status: 404, body: "Not found" },
    );
  }

  async function answer(request: IncomingMessage): Promise<Outcome> {
    const body = await text(request);
    const route = `${request.method} ${request.url}`;
    if (route === "POST /oauth/token") {
      const grant = () => auth.grant(request.headers["content-type"], body);
      return logged("token", {}, () => faults.apply(["token"], grant));
    }
    if (route.startsWith("GET /uploads/")) return logged("upload", {}, () => serveUpload(request));
    if (route !== "POST /graphql") return { status: 404, body: "Not found" };

    const { query, variables } = requestSchema.parse(JSON.parse(body));
    const document = parse(query);
    const fields = rootFields(document);
    const names = fields.includes("issue") && readsIssueText(document) ? [...fields, "read-issue"] : fields;
    const handle = () =>
      auth.accepts(request.headers.authorization)
        ? faults.apply(names, () => run(document, variables ?? {}))
        : { status: 401, body: { errors: [unauthenticated()] } };
    return logged(fields.join(), variables ?? {}, handle);
  }

  const server = createServer((request, response) => {
    answer(request).then(
      (outcome) => respond(response, outcome),
      (error: unknown) => respond(response, badRequest("BAD_REQUEST", [{ message: String(error) }])),
    );
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = z.object({ port: z.number() }).parse(server.address());

  function upload(name: string, bytes: Uint8Array | string): string {
    const path = `/uploads/${randomUUID()}/${encodeURIComponent(name)}`;
    uploads.set(path, Buffer.from(bytes));
    return `http://127.0.0.1:${port}${path}`;
  }

  async function stop(): Promise<void> {
    const closed = once(server.close(), "close");
    server.closeAllConnections();
    await closed;
  }
  return { apiUrl: `http://127.0.0.1:${port}/graphql`, requests, upload, stop };
}

function respond(response: ServerResponse, outcome: Outcome): void {
  if (outcome === "silence") return;
  if (outcome === "dropped") {
    response.destroy();
    return;
  }
  const { status, headers, body } = outcome;
  if (Buffer.isBuffer(body)) {
    response.writeHead(status, { "content-type": "application/octet-stream" }).end(body);
    return;
  }
  const html = typeof body === "string";
  response.writeHead(status, {
    date: new Date().toUTCString(),
    ...headers,
    "content-type": html ? "text/html" : "application/json",
  });
  response.end(html ? body : JSON.stringify(body));
}

function badRequest(code: string, problems: readonly { message: string }[]): Reply {
  const errors = problems.map(({ message }) => ({ message, extensions: { type: "graphql error", code } }));
  return { status: 400, body: { errors } };
}

function rootFields(document: DocumentNode): string[] {
  const selections = getOperationAST(document)?.selectionSet.selections ?? [];
  return selections.flatMap((selection) => (selection.kind === Kind.FIELD ? [selection.name.value] : []));
}

function readsIssueText(document: DocumentNode): boolean {
  const fields = new Set<string>();
  visit(document, { Field: (field) => void fields.add(field.name.value) });
  return fields.has("description");
}
