// bare-fastify.js SECRET: checks the signature, and neither parses nor stores.
import { createHmac, timingSafeEqual } from "node:crypto";
import Fastify from "fastify";

const [secret = ""] = process.argv.slice(2);
const app = Fastify();
app.addContentTypeParser("application/json", { parseAs: "buffer" }, (_request, body, done) =>
  done(null, body),
);
app.post("/webhooks/github", ({ headers, body }, reply) => {
  const hmac = createHmac("sha256", secret).update(Buffer.isBuffer(body) ? body : "");
  const expected = Buffer.from(`sha256=${hmac.digest("hex")}`);
  const offered = Buffer.from(String(headers["x-hub-signature-256"]));
  const signed = offered.length === expected.length && timingSafeEqual(offered, expected);
  void reply.code(signed ? 200 : 401).send({ signed });
});
console.log(JSON.stringify({ url: await app.listen({ host: "127.0.0.1", port: 0 }), msg: "listening" }));
