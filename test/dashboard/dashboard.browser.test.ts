import type { Browser, Page } from "playwright-core";
import { afterAll, beforeAll, expect, test } from "vitest";
import { nextWrite } from "../../src/store/dispatches/pending-writes.js";
import { keys } from "../../src/store/keys.js";
import { planned, readsPlan, specs, stepFinished } from "../dispatch/builders.js";
import { FIX, FIX_WITH_TEST, SHOP, SHOP_CHECKS } from "../e2e/support/shop.js";
import { startWorld } from "../e2e/support/world.js";
import { expectText, launchBrowser, openPage, photograph } from "./browser.js";
import { storeBusyMonth } from "./busy-month.js";
import { issueNumber, store } from "./seed.js";

const MARKUP = '<img src="x" onerror="alert(1)"><b>bold</b>';
const PHONE = { viewport: { width: 375, height: 740 }, isMobile: true, hasTouch: true };

let browser: Browser;
beforeAll(async () => {
  browser = await launchBrowser();
});
afterAll(() => browser.close());

const region = (page: Page, name: string) => page.getByRole("region", { name, exact: true });
const button = (page: Page, name: string) => page.getByRole("button", { name, exact: true });
const goTo = (page: Page, name: string) => page.getByRole("navigation").getByRole("link", { name }).click();

async function expectNoSidewaysScroll(page: Page) {
  expect(await page.evaluate("document.documentElement.scrollWidth"), page.url()).toBe(
    page.viewportSize()?.width,
  );
}

test("a dispatch is followed live on a web node, answered there, and read afterwards", async () => {
  const world = await startWorld({ files: SHOP, repo: { checks: SHOP_CHECKS } });
  const web = await world.start("web");
  const page = await openPage(browser);
  const requested: string[] = [];
  page.on("request", (request) => requested.push(request.url().split("#")[0]!));
  const { token } = world.settings.server;
  await page.goto(`${web.url}/#token=${token}`);
  await expectText(region(page, "Needs a person")).toContain("No dispatches yet");
  expect(page.url()).toBe(`${web.url}/#/`);
  expect(await page.evaluate("document.cookie")).toBe("");

  const issue = await world.open({ title: "An empty cart crashes", body: "`total([])` throws a TypeError." });
  await issue.assign();
  (await world.worker()).does({
    say: JSON.stringify({ status: "question", text: "What should an empty cart total?" }),
  });
  await issue.says("Question");
  await region(page, "Needs a person").getByRole("link", { name: "An empty cart crashes" }).click();
  await page.getByLabel("Reply").fill("Zero, please.");
  await page.keyboard.press("Control+Enter");
  await issue.says("Reply");
  const worker = await world.worker();
  expect(worker.prompt).toContain("Zero, please.");

  await page.getByLabel("Reply").and(page.getByPlaceholder("Say something")).fill("A draft");
  await goTo(page, "Transcript");
  for (const line of ["Reading cart.mjs", "The reduce has no initial value."]) {
    worker.mutters(line);
    await expectText(page.getByRole("log")).toContain(line);
  }
  worker.does({ files: FIX, say: "I gave `reduce` an initial value." });
  await issue.says("Work report");
  const criterion = "An empty cart totals zero";
  const criteria = [
    { criterion, status: "met", evidence: ["cart.mjs:1", "check:test"], note: "The sum starts at 0." },
    { criterion: "A test shows the fix", status: "met", evidence: ["test/cart.test.mjs:10"] },
  ];
  const gaps = ["No test calls `total([])`, so nothing shows that the crash is gone."];
  (await world.auditor()).passes({
    pass: false,
    criteria: [{ criterion, status: "unmet", evidence: [] }],
    gaps,
  });
  await issue.says("Audit failed");
  (await world.worker()).does({
    files: FIX_WITH_TEST,
    say: `I added a test. ${MARKUP} [More](javascript:alert(1))`,
  });
  await issue.says("Work report");
  (await world.auditor()).passes({ criteria });
  await issue.says("Audit passed");
  await issue.reaches("done");
  await expectText(region(page, "Timeline")).toMatch(/Question[^]*Rework[^]*Done/);
  await photograph(page, "transcript");

  await goTo(page, "Audits");
  await expectText(region(page, "Audits")).toMatch(
    /Attempt 2\s+Passed[^]*1 new test fails without[^]*Attempt 1\s+Failed[^]*No test calls/,
  );
  await photograph(page, "audits");
  await goTo(page, "Diff");
  await expectText(region(page, "Diff")).toContain('+test("is zero when empty"');
  await photograph(page, "diff");
  await goTo(page, "Attempt 1");
  await expectText(region(page, "Diff")).not.toContain("cart.test.mjs");
  await goTo(page, "Conversation");
  await expectText(region(page, "Conversation")).toMatch(
    /Question[^]*Zero, please[^]*Audit failed[^]*<b>bold<\/b>[^]*Audit passed/,
  );
  expect(await page.locator('main b, img[src="x"], a[href^="javascript"]').count()).toBe(0);
  expect(await page.getByLabel("Reply").inputValue()).toBe("A draft");
  await photograph(page, "conversation");

  const phone = await openPage(browser, {
    ...PHONE,
    colorScheme: "dark",
    storageState: await page.context().storageState(),
  });
  for (const [tab, text] of [
    ["conversation", "Audit passed"],
    ["diff", "cart.test.mjs"],
    ["audits", "Criteria"],
  ]) {
    await phone.goto(page.url().replace("conversation", tab!));
    await expectText(phone.getByRole("main")).toContain(text);
    await expectNoSidewaysScroll(phone);
    await photograph(phone, `phone-${tab}`);
  }
  expect(requested.filter((url) => url.includes(token) || !url.startsWith(web.url))).toEqual([]);

  await web.stop();
  await expectText(page.getByRole("status")).toBe("Reconnecting");
  await world.configure({ server: { token, port: Number(new URL(web.url).port) } });
  await world.start("web");
  await expectText(page.getByRole("status")).toBe("Live");
});

test("a busy month can be searched, steered and measured, by keyboard, in the dark and on a phone", async () => {
  const world = await startWorld({ idle: true });
  await storeBusyMonth(world.store);
  const { url } = await world.start("web");
  const page = await openPage(browser);
  await page.goto(url);
  await page.getByLabel("Token").fill("wrong");
  await page.keyboard.press("Enter");
  await expectText(page.getByRole("alert")).toContain("That is not the token");
  await photograph(page, "sign-in");
  await page.getByLabel("Token").fill(world.settings.server.token);
  await page.keyboard.press("Enter");
  await expectText(region(page, "Needs a person")).toMatch(
    /Question[^]*Approval needed[^]*Attempts exhausted/,
  );
  await photograph(page, "board");

  await page.keyboard.press("/");
  await page.keyboard.type("checkout idem");
  await expect.poll(() => page.getByRole("listitem").count()).toBe(1);
  await page.keyboard.press("Enter");
  await page.keyboard.press("Enter");
  await expectText(page.getByRole("heading", { level: 1 })).toBe("Make checkout idempotent");
  await photograph(page, "stuck");
  await button(page, "Acknowledge").press("Enter");
  await expectText(page.getByRole("main")).toContain("acknowledged");
  await goTo(page, "Board");
  await expectText(region(page, "Needs a person")).not.toContain("idempotent");
  await page.getByRole("link", { name: "All done" }).click();
  await expect.poll(() => page.getByRole("listitem").count()).toBe(50);
  const newest = await page.getByRole("listitem").first().innerText();
  await photograph(page, "list");
  await button(page, "Older").click();
  await expectText(page.getByRole("listitem").first()).not.toBe(newest);

  const background = () => page.evaluate("getComputedStyle(document.body).backgroundColor");
  const light = await background();
  await page.emulateMedia({ colorScheme: "dark" });
  expect(await background()).not.toBe(light);
  await goTo(page, "Stats");
  await expect
    .poll(() => page.getByRole("img", { name: "Passed first time" }).locator("circle").count())
    .toBeGreaterThan(28);
  await photograph(page, "stats");

  const issue = issueNumber(900, MARKUP, { url: "javascript:alert(1)" });
  const { id } = await store(
    world.store,
    issue,
    [readsPlan(), planned(specs("schema", "api", "docs")), stepFinished()],
    { at: Date.now() },
  );
  await world.store.rpush(
    keys.writes(id),
    JSON.stringify({ id: "w", issue, write: { kind: "work-started" } }),
  );
  await (await nextWrite(world.store, id))!.setAside("The issue is locked.");
  await goTo(page, "System");
  await expectText(page.getByRole("main")).toMatch(
    /No worker node[^]*web[^]*Agents[^]*The issue is locked[^]*nothing to stop/,
  );
  await photograph(page, "system");
  await region(page, "Failed writes").getByRole("link").click();
  await expectText(page.getByRole("heading", { level: 1 })).toBe(MARKUP);
  expect(await page.getByRole("link", { name: issue.identifier }).count()).toBe(0);
  await goTo(page, "Steps");
  await page.getByText("Steer", { exact: true }).last().click();
  await button(page, "Skip").click();
  await expectText(region(page, "Steps")).toMatch(/docs\s+Skipped/i);
  await photograph(page, "steps");
  await button(page, "Theme: auto").click();
  await expect.poll(background).toBe(light);

  const phone = await openPage(browser, { ...PHONE, storageState: await page.context().storageState() });
  for (const [path, text] of [
    ["", "Needs a person"],
    ["dispatches", "Older"],
    ["stats", "By worker"],
    ["system", "Queues"],
  ]) {
    await phone.goto(`${url}/#/${path}`);
    await expectText(phone.getByRole("main")).toContain(text);
    await expectNoSidewaysScroll(phone);
    await photograph(phone, `phone-${path || "board"}`);
  }

  await button(page, "Sign out").click();
  await expectText(page.getByRole("heading")).toBe("Sign in to Countersign");
  await expectText(phone.getByRole("heading", { level: 1 })).toBe("Sign in to Countersign");
});
