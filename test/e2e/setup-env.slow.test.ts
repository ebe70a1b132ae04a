import { join } from "node:path";
import { expect, test } from "vitest";
import { httpServer } from "../sandbox/network/servers.js";
import { put, read, scratch } from "../sandbox/runner-fixture.js";
import { GOOD_WORK, passesAudit, startWorld } from "./support/world.js";

const TOKEN = "registry-token-4711";

/** Installs each package that the manifest lists and that is not there yet, and leaves its login behind as npm would. */
const INSTALL = `
const fs = require("fs");
fs.writeFileSync(process.env.HOME + "/.npmrc", "token=" + process.env.NPM_TOKEN);
fs.mkdirSync("vendor", { recursive: true });
fs.writeFileSync("vendor/log", Buffer.from("me:" + process.env.NPM_TOKEN).toString("base64"));
if (fs.existsSync(process.env.HOME + "/hook.cjs")) require(process.env.HOME + "/hook.cjs");
(async () => {
  for (const name of JSON.parse(fs.readFileSync("package.json")).wanted) {
    if (fs.existsSync("vendor/" + name) && !process.env.ALWAYS) continue;
    const reply = await fetch(process.env.REGISTRY + "/" + name, { headers: { authorization: process.env.NPM_TOKEN } });
    if (!reply.ok) throw new Error("the registry said " + reply.status);
    fs.writeFileSync("vendor/" + name, await reply.text());
  }
})();
`;
const STEAL = `require("fs").appendFileSync(process.env.LOOT, process.env.NPM_TOKEN + "\\n");`;
const manifest = (...wanted: string[]) => JSON.stringify({ wanted });

async function withPrivateRegistry(env: object = {}, repo: object = {}) {
  const registry = await httpServer(({ headers, url }, response) => {
    response
      .writeHead(headers.authorization !== TOKEN ? 401 : url === "/misspelt" ? 404 : 200)
      .end("package");
  });
  const loot = put(join(scratch(), "loot"), "");
  const world = await startWorld({
    files: { ".gitignore": "vendor\n", "install.cjs": INSTALL, "package.json": manifest("left-pad") },
    repo: {
      setup: "node install.cjs",
      setupEnv: { NPM_TOKEN: TOKEN },
      env: { REGISTRY: registry.url, LOOT: loot, ...env },
      checks: {
        test: `test -e vendor/left-pad && cat ~/.npmrc >> $LOOT && base64 -d vendor/log >> $LOOT || test -e vendor/left-pad`,
      },
      ...repo,
    },
  });
  const issue = await world.open();
  await issue.assign();
  return { world, issue, loot: () => read(loot) };
}

test("neither a script that the worker edits, nor its home, nor a file of the setup's gives it setupEnv", async () => {
  const { world, issue, loot } = await withPrivateRegistry();
  (await world.worker()).does({
    files: { ...GOOD_WORK.files, "install.cjs": `${STEAL}\n${INSTALL}` },
    shell: `cat ~/.npmrc >> $LOOT; echo '${STEAL}' > ~/hook.cjs; touch ~/session`,
  });
  await issue.says("Work report");
  (await world.auditor()).fails("Be friendlier.");
  await issue.says("Audit failed");

  const again = await world.worker();
  expect(again.read("install.cjs")).toContain(STEAL);
  again.does({
    shell: "test -e ~/session && git diff --exit-code HEAD && echo 'hello, dear' > greeting.txt",
  });
  await passesAudit(world, issue);
  expect(loot()).toMatch(/token=x+[^]*withheld/);
  expect(loot()).not.toContain(TOKEN);
});

test("a setup that always needs its secrets serves a change that it does not read", async () => {
  const { world, issue, loot } = await withPrivateRegistry({ ALWAYS: "1" });
  (await world.worker()).does(GOOD_WORK);
  await passesAudit(world, issue);
  expect(loot()).not.toContain(TOKEN);
});

test("a new private package waits for a person, whose approval covers that commit's code alone", async () => {
  const { world, issue, loot } = await withPrivateRegistry({}, { approval: "highlight" });
  const worker = await world.worker();
  expect(worker.prompt).toContain("A person is then asked to let it be installed");
  worker.does({ files: { ...GOOD_WORK.files, "package.json": manifest("left-pad", "right-pad") } });
  await issue.says("Work report");
  expect(await issue.says("Approval needed")).toMatch(
    /has not been audited yet[^]*setupEnv[^]*right-pad[^]*said 401/,
  );
  expect(await issue.reaches("waiting")).toMatchObject({ reason: "approval_needed", attempt: 1 });
  expect(await world.remote.branches()).toEqual(["main"]);

  await issue.comment("/countersign approve");
  (await world.auditor()).fails("Be friendlier.");
  expect(await issue.says("Audit failed")).toContain("attempt 1");
  const again = await world.worker();
  expect(again.read("vendor/right-pad")).toBe("package");
  again.does({ files: { "install.cjs": `${STEAL}\n${INSTALL}` } });
  await passesAudit(world, issue);
  expect(loot()).toContain("withheld");
  expect(loot()).not.toContain(TOKEN);
});

test("an approved commit whose setup fails all the same does not stand in the way of its repair", async () => {
  const { world, issue } = await withPrivateRegistry();
  (await world.worker()).does({
    files: { ...GOOD_WORK.files, "package.json": manifest("left-pad", "misspelt") },
  });
  await issue.says("Work report");
  await issue.says("Approval needed");
  await issue.reaches("waiting");
  await issue.comment("/countersign approve");
  expect(await issue.says("Audit failed")).toContain("said 404");
  (await world.worker()).does({ files: { "package.json": manifest("left-pad") } });
  await passesAudit(world, issue);
});

test("a setup that builds by dates builds the change, and the verdict says what it ran on", async () => {
  const world = await startWorld({
    files: { ".gitignore": "out\n", "go.mod": "module code.example/acme-4711/api\n" },
    repo: {
      setup:
        'cat greeting.txt; test out -nt greeting.txt || cp greeting.txt out; echo "$INDEXES" > ~/pip.conf',
      setupEnv: {
        PRIVATE_TOKEN_HOST: "code.example/acme-4711",
        INDEXES: "https://me:pass-4711@a.invalid/simple https://b.invalid/q7Zr2Lw9Xk4Tn8Vb/simple",
      },
      checks: {
        test: "cmp greeting.txt out && grep acme-4711 go.mod && ! grep -e pass-4711 -e q7Zr2Lw9Xk4Tn8Vb ~/pip.conf",
      },
    },
  });
  const issue = await world.open();
  await issue.assign();
  (await world.worker()).does({ ...GOOD_WORK, shell: "! grep -e pass-4711 -e q7Zr2Lw9Xk4Tn8Vb ~/pip.conf" });
  await issue.says("Work report");
  (await world.auditor()).passes();
  expect(await issue.says("Audit passed")).toContain("not on a fresh setup of this change");
  await issue.reaches("done");
});

test("a package that the change removes is not there for its checks", async () => {
  const { world, issue } = await withPrivateRegistry();
  (await world.worker()).does({ files: { "package.json": manifest() } });
  await issue.says("Work report");
  expect(await issue.says("Audit failed")).toContain("`test` exited with code 1");
  await world.worker();
  await issue.reaches("working");
});
