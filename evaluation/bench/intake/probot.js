// probot.js SECRET API_URL app|token: Probot with an empty handler. Its middleware alone, without the request log.
import { generateKeyPairSync } from "node:crypto";
import { createServer } from "node:http";
import { createNodeMiddleware, Probot } from "probot";

const [secret, baseUrl, auth] = process.argv.slice(2);
const { privateKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });
const credentials =
  auth === "app"
    ? { appId: 1, privateKey: privateKey.export({ type: "pkcs8", format: "pem" }).toString() }
    : { githubToken: "unused" };
const middleware = await createNodeMiddleware((app) => app.on("issues.assigned", () => undefined), {
  probot: new Probot({ ...credentials, secret, baseUrl, logLevel: "error" }),
  webhooksPath: "/webhooks/github",
});
const server = createServer((request, response) => void middleware(request, response));
server.listen(0, "127.0.0.1", () => {
  const address = server.address();
  const port = typeof address === "object" ? address?.port : address;
  console.log(JSON.stringify({ url: `http://127.0.0.1:${port}`, msg: "listening" }));
});
