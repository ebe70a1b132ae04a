import { subscribe, unsubscribe } from "node:diagnostics_channel";
import { Validator } from "@seriousme/openapi-schema-validator";
import { Ajv2020 } from "ajv/dist/2020.js";
import { expect, onTestFinished, test } from "vitest";
import { GOOD_WORK, passesAudit, startWorld, type World } from "../e2e/support/world.js";

/** The page, its files and its own data are no part of the API. */
const OF_THE_DASHBOARD =
  /^GET \/(\w+\.\w+)?$|\/api\/v1\/(session|board|search|system|events|dispatches\/\{id\}\/(conversation|audits))$/;

/** Asks Fastify itself, so that a route which was never declared shows too. */
function watchRoutes() {
  const routes: string[] = [];
  const watch = ({ fastify }) =>
    fastify.addHook("onRoute", ({ method, url }) => {
      if (method !== "HEAD") routes.push(`${method} ${url.replace(/:(\w+)/g, "{$1}")}`);
    });
  subscribe("fastify.initialization", watch);
  onTestFinished(() => void unsubscribe("fastify.initialization", watch));
  return routes;
}

/** Makes requests, and holds each reply to what the document says of its route, status and type. */
function clientOf(world: World, document) {
  // The document allows fields that it does not name. Today's replies must have none.
  const closed = JSON.parse(JSON.stringify(document), (_key, value) =>
    value?.type === "object" && value.properties ? { additionalProperties: false, ...value } : value,
  );
  const formats = { date: /^\d{4}-\d\d-\d\d$/, "date-time": /^\d{4}-\d\d-\d\dT[\d:.]+Z$/ };
  const ajv = new Ajv2020({ strict: false, formats });

  return async (
    status: number,
    route: string,
    { params = {}, query = "", headers = {}, body }: Sent = {},
  ) => {
    const [method, path] = route.split(" ") as [string, string];
    const response = await fetch(
      world.url() + path.replace(/\{(\w+)\}/g, (_, name) => params[name]!) + query,
      {
        method,
        headers: {
          authorization: `Bearer ${world.settings.server.token}`,
          ...(body && { "content-type": "application/json" }),
          ...headers,
        },
        ...(body && { body: JSON.stringify(body) }),
      },
    );
    const type = response.headers.get("content-type")!.split(";")[0]!;
    const text = await response.text();
    expect(response.status, `${route}: ${text}`).toBe(status);
    const reply = type === "application/json" ? JSON.parse(text) : text;
    const { schema } = closed.paths[path][method.toLowerCase()].responses[status].content[type];
    const validate = ajv.compile({ ...schema, components: closed.components });
    expect(validate(reply) ? [] : validate.errors, route).toEqual([]);
    return reply;
  };
}

interface Sent {
  params?: Record<string, string>;
  query?: string;
  headers?: Record<string, string>;
  body?: object;
}

test("the OpenAPI document is valid, has every public route, and describes what they really answer", async () => {
  const registered = watchRoutes();
  const yearly = { cron: "0 0 1 1 *", tracker: "github", repo: "acme/api", title: "Renew the year" };
  const world = await startWorld({ config: { schedules: { yearly } } });
  const document = (await world.api("/openapi.json")).body;
  expect(await new Validator().validate(structuredClone(document))).toEqual({ valid: true });
  const call = clientOf(world, document);

  const operations = Object.entries<object>(document.paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, rest]) => ({ route: `${method.toUpperCase()} ${path}`, ...rest })),
  );
  expect(operations.map(({ route }): string => route).toSorted()).toEqual(
    registered.filter((route) => !OF_THE_DASHBOARD.test(route)).toSorted(),
  );
  expect(new Set(operations.map(({ operationId }) => operationId)).size).toBe(operations.length);
  for (const { route, security, parameters = [] } of operations) {
    const inPath = parameters.filter((parameter) => parameter.in === "path").map(({ name }) => `{${name}}`);
    expect(inPath, route).toEqual(route.match(/\{\w+\}/g) ?? []);
    // A webhook without a signature is refused too.
    const status = security.length > 0 || route.includes("/webhooks/") ? 401 : 200;
    const { error = "" } = await call(status, route, { headers: { authorization: "" } });
    expect(error.includes("Bearer"), route).toBe(security.length > 0);
  }
  expect(document.paths["/api/v1/dispatches"].get.parameters).toMatchObject([
    { name: "issue", required: false, schema: { type: "string" } },
    { name: "limit", required: false, schema: { type: "integer", maximum: 200, default: 50 } },
    { name: "state", required: false, schema: { enum: expect.arrayContaining(["stuck"]) } },
    { name: "cursor", required: false },
  ]);

  const issue = await world.open();
  await issue.assign();
  (await world.worker()).does({ files: { "greeting.txt": "hello friend\n" } });
  await issue.says("Work report");
  (await world.auditor()).fails("The greeting lacks a comma.");
  await issue.says("Audit failed");
  const worker = await world.worker();
  worker.uses({ usd: 0.5 });
  worker.does({ ...GOOD_WORK, complain: "Adding the comma.\n" });
  const params = { id: (await passesAudit(world, issue)).id };

  const list = await call(200, "GET /api/v1/dispatches", { query: "?state=&issue=&limit=&cursor=" });
  expect(list.items).toMatchObject([{ state: "done" }]);
  expect(await call(200, "GET /api/v1/dispatches/{id}", { params })).toMatchObject({
    audit: { passed: true },
    report: { result: "complete" },
  });
  const logs = await call(200, "GET /api/v1/dispatches/{id}/logs", { params });
  expect(logs.items.map(({ type }) => type)).toEqual(
    expect.arrayContaining(["start", "text", "usage", "end"]),
  );
  const stats = await call(200, "GET /api/v1/stats", { query: "?since=" });
  expect([stats.repos.length, stats.days.length]).toEqual([1, 30]);
  const [lesson] = (await call(200, "GET /api/v1/lessons")).items;
  await call(200, "DELETE /api/v1/lessons/{id}", { params: { id: lesson.id } });
  expect(await call(200, "GET /metrics")).toContain("countersign_dispatches");
  expect(await call(400, "GET /api/v1/dispatches", { query: "?limit=201&colour=red" })).toEqual({
    error: 'limit: Too big: expected number to be <=200; Unrecognized key: "colour"',
  });
  expect(await call(400, "POST /api/v1/dispatches", { body: { task: "Greet", labels: [1] } })).toEqual({
    error: "labels.0: Invalid input: expected string, received number",
  });
  expect(await call(400, "POST /api/v1/dispatches")).toEqual({
    error: "Invalid input: expected object, received undefined",
  });
  await call(404, "GET /api/v1/dispatches/{id}", { params: { id: "none" } });
  await call(409, "POST /api/v1/dispatches/{id}/close", { params });
  await call(409, "POST /api/v1/dispatches/{id}/commands", { params, body: { command: "approve" } });

  const SCHEDULE = "POST /api/v1/schedules/{name}/{action}";
  expect((await call(200, "GET /api/v1/schedules")).items).toHaveLength(1);
  await call(200, SCHEDULE, { params: { name: "yearly", action: "disable" } });
  world.github.failNext({ on: "create-issue", as: 422 });
  await call(502, SCHEDULE, { params: { name: "yearly", action: "run" } });
  expect((await call(200, "GET /api/v1/ignored")).items).not.toEqual([]);

  const task = { headers: { "idempotency-key": "once" }, body: { task: "Say goodbye too" } };
  const local = { params: { id: (await call(201, "POST /api/v1/dispatches", task)).id } };
  await call(200, "POST /api/v1/dispatches", task);
  await call(409, "POST /api/v1/dispatches", { ...task, body: { task: "Another" } });
  await world.worker();
  await call(200, "POST /api/v1/dispatches/{id}/commands", { ...local, body: { command: "stop" } });
  await call(202, "POST /api/v1/dispatches/{id}/close", local);
  expect((await call(200, "GET /api/v1/dispatches/{id}", local)).conversation).toMatchObject({ open: false });
});
