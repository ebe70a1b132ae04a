import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { expect, it, onTestFinished } from "vitest";
import { PermanentError } from "../../../src/common/errors.js";
import { uploadAt } from "../../../src/platforms/linear/issues/uploads.js";
import { refOf, signal, useLinear } from "./harness.js";

const setUp = useLinear();
const title = "Totals ignore tax";

it.each(["apiKey", "oauth"] as const)("fetches an upload up to the cap (%s)", async (auth) => {
  const { linear, tracker } = await setUp({ auth });
  const issue = refOf(await linear.openIssue({ title }));
  const bytes = Buffer.from([0, 255, 128, 10]);
  const url = linear.upload("a shot.png", bytes);
  expect(await tracker.fetchFile(issue, url, 4, signal)).toEqual(bytes);
  linear.expireToken();
  await expect(tracker.fetchFile(issue, url, 3, signal)).rejects.toThrow("larger than 3 bytes");
  await expect(tracker.fetchFile(issue, `${url}x`, 4, signal)).rejects.toThrow(PermanentError);
});

it("asks no other host, follows no redirect, and leaves a file that never ends", async () => {
  const { linear, tracker, newNode } = await setUp();
  const issue = refOf(await linear.openIssue({ title }));
  const asked: unknown[] = [];
  const server = createServer(({ url }, response) => {
    asked.push(url);
    if (url === "/uploads/moved") response.writeHead(302, { location: "/elsewhere" }).end();
    else response.write("x".repeat(100));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  const origin = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;

  expect(await tracker.fetchFile(issue, `${origin}/uploads/foreign`, 10, signal)).toBeNull();
  const beside = newNode({ apiUrl: `${origin}/graphql` });
  await expect(beside.fetchFile(issue, `${origin}/uploads/moved`, 10, signal)).rejects.toThrow("redirects");
  await expect(beside.fetchFile(issue, `${origin}/uploads/endless`, 10, signal)).rejects.toThrow("larger");
  expect(asked).toEqual(["/uploads/moved", "/uploads/endless"]);
});

it.each([
  ["https://uploads.linear.app/a/b", true],
  ["http://uploads.linear.app/a", false],
  ["https://uploads.linear.app:8443/a", false],
  ["https://uploads.linear.app.evil.example/a", false],
  ["https://uploads.linear.app@evil.example/a", false],
  ["https://api.linear.app/graphql?query={viewer{email}}", false],
  ["https://api.linear.app/uploads/../graphql", false],
  ["not a URL", false],
])("takes %s for an upload: %s", (address, expected) => {
  expect(uploadAt(address, "https://api.linear.app/graphql") !== null).toBe(expected);
});
